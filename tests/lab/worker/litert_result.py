"""Lists the ops of the model that LiteRT's compiler wrote."""

import json
from pathlib import Path

from lab.worker.litert_models import op_types

if __name__ == "__main__":
    Path("result.json").write_text(json.dumps({"ops": op_types(Path("compiled.tflite").read_bytes())}))

"""Seeded logs for the speed benchmark."""

import json
import random
import re
from collections.abc import Callable
from pathlib import Path
from string import ascii_lowercase

SAMPLES = Path(__file__).parent.parent / "samples"
README_WORDS = re.findall(r"[A-Za-z]+", (SAMPLES.parent / "README.md").read_text("utf-8"))
MB = 1_000_000
BLOCK_LINES = 60_000

# Composed, in the proportions of a phone's own log: one line in six is an error or a warning, some 3% hold
# words that the knowledge base looks for, and hexadecimal ids make a quarter unlike all others.
PHONE_LINES = [
    (30, "D", "PowerManagerService", "acquireWakeLockInternal: lock={n}, flags=0x{x}, tag=*job*/{app}"),
    (25, "I", "WifiService", "getConnectionInfo uid={n} rssi=-{d} linkSpeed={n} freq={n}"),
    (25, "V", "WindowManager", "Relayout Window{{{x} u0 {app}/{app}.Main}}: visibility=0 req={n}x{n}"),
    (20, "D", "SurfaceFlinger", "Finished setting power mode 2 on display {n}{n}"),
    (20, "I", "NetworkMonitor/{d}", "PROBE_DNS example.com {d}ms OK, score {n}, transports [WIFI, CELLULAR]"),
    (15, "D", "BatteryService", "level:{d} scale:100 status:2 health:2 voltage:{n} temperature:{n}"),
    (0.5, "I", "ThermalEngine", "skin {d}.{d} °C, level {d} → {d}"),
    (10, "I", "{app}", "Background concurrent copying GC freed {n}({n}KB) AllocSpace objects, {d}% free"),
    (6, "E", "QtiImsRadio", "Failed to get service instance slot{d}: error code {d}, retrying"),
    (0.7, "W", "NetworkStats", "poll gave error code {n}"),
    (6, "E", "CamX", "[ERROR][SENSOR ] camxsensornode.cpp:{n} ProcessRequest() Unable to apply request {n}"),
    (6, "W", "System", "A resource failed to call close. Cannot find buffer {x}; invalid argument"),
    (4, "E", "libc", "Access denied finding property \"vendor.debug.{x}\""),
    (3, "W", "{app}", "type=1400 audit(0.0:{n}): avc: denied {{ read }} for name=stat permissive=0"),
    (2, "E", "installd", "Failed to open /data/misc/profiles/{app}: Permission denied"),
    (2, "W", "System.err", "\tat com.android.server.Handler.dispatchMessage(Handler.java:{n})"),
    (0.3, "I", "nativeloader", "Configuring clns-{d} for other apk /data/app/~~{x}==/{app}-{x}==/base.apk"),
    (0.1, "E", "{app}", "dlopen failed: library \"libmagtsync.so\" not found"),
    (2.2, "D", "audioadsprpcd", "vendor/qcom/proprietary/adsprpc/src/apps_std_imp.c:381: "
     "apps_std_fopen_fd done for ./module{d}.so with fopen:{d}us, read:0us, fd 0x0 error_code 0x2"),
    (1.2, "I", "audioadsprpcd", "vendor/qcom/proprietary/adsprpc/src/apps_std_imp.c:1132: "
     "Successfully opened file /vendor/dsp/adsp/./module{d}.so"),
    (0.1, "I", "ActivityManager", "Start proc {n}:{app}/u0a{d} for service {{{app}/{app}.Sync}}"),
    (0.1, "E", "sscrpcd", "vendor/qcom/proprietary/adsprpc/src/listener.c:{n}: Error 0x{d}: invoke failed"),
]  # fmt: skip

# Composed in ONNX Runtime's wording: what a verbose log adds for each node of a model.
ORT = "2026-12-01 10:14:02.123456789 [V:onnxruntime:"
TENSOR = (
    " name=/layer/{}_output_0 id=0 version=1 type=QNN_TENSOR_TYPE_NATIVE dataType=QNN_DATATYPE_FLOAT_32"
    " rank=2 dimensions=(1 2048 ) quantizeParams: encodingDefinition=QNN_DEFINITION_UNDEFINED"
)
NODE_LINES = f"""{ORT}Default, qnn_backend_manager.cc:519 QnnLogging]  <V> Validating Op Config /layer/Add.

{ORT}Default, qnn_backend_manager.cc:519 QnnLogging] Validating Input[0] of ID 1024.

{ORT}Default, qnn_backend_manager.cc:519 QnnLogging]  <V> Successfully validated op /layer/Add

{ORT}, qnn_execution_provider.cc:1713 LogNodeSupport] Validation PASSED for 1 nodes in OrtNodeUnit (Add) :
\tOperator type: Add Node name: /layer/Add Node index: 1024

{ORT}, qnn_model_wrapper.cc:557 CreateQnnNode] Qnn_OpConfig node name: /layer/Add package_name: qti.aisw
 node_inputs:
{TENSOR.format("Conv")}
 node_outputs:
{TENSOR.format("Add")}

"""
REJECTION = f"""{ORT}, qnn_execution_provider.cc:1713 LogNodeSupport] Validation FAILED for 1 nodes in OrtNodeUnit (Sinh) :
\tOperator type: Sinh Node name: /layer/Sinh Node index: 1024
\tREASON : Operators of type `Sinh` are not supported by QNN EP.Sinh node `/layer/Sinh` will not be assigned to QNN EP.

"""  # noqa: E501


def write_logcat(path: Path, size: int) -> None:
    """A phone's log, with the run of samples/logcat.txt in it three times."""
    chance = random.Random(1)
    blocks = ["".join(_phone_line(chance) for _ in range(BLOCK_LINES)).encode() for _ in range(4)]
    fault = (SAMPLES / "logcat.txt").read_bytes()
    marks = [size // 4, size // 2, size * 3 // 4]
    with path.open("wb") as log:
        while log.tell() < size:
            log.write(chance.choice(blocks))
            while marks and log.tell() > marks[0]:
                marks.pop(0)
                log.write(fault)


def write_verbose_log(path: Path, size: int) -> None:
    """A verbose capture of the lab and 28 nodes, again and again, with other names, times and addresses.

    Refusals cost the most. Like real models' logs, it has some 4,000 of them in 50 MB.
    """
    chance = random.Random(2)
    text = "".join(sample.read_text("utf-8") for sample in sorted(SAMPLES.glob("lab/*verbose*")))
    text += NODE_LINES * 20 + REJECTION * 8
    varying = re.compile(
        r"(?<=[ =`(\[\"])/\w+(?=/)|(?<=:\d\d\.)\d{6,}|(?<=0x)[0-9a-f]{8,}|(?<=ID )\d+|(?<=index: )\d+"
    )
    fixed, originals = varying.split(text), varying.findall(text)
    with path.open("w", encoding="utf-8") as log:
        while log.tell() < size:
            values = [
                "/" + "".join(chance.choices(ascii_lowercase, k=8))
                if value[0] == "/"
                else str(chance.randrange(10 ** len(value))).zfill(len(value))
                for value in originals
            ]
            log.write("".join(map(str.__add__, fixed, [*values, ""])))


def write_refusals(path: Path, size: int) -> None:
    """Some 45,000 refused nodes in 16 MB, whose names differ in letters as a real model's do."""
    chance = random.Random(4)
    with path.open("w", encoding="utf-8") as log:
        while log.tell() < size:
            log.write(REJECTION.replace("layer", "".join(chance.choices(ascii_lowercase, k=8))))


def write_profile(path: Path, size: int) -> None:
    """ONNX Runtime's JSON profile of 500 nodes, run again and again."""
    shapes = {"input_type_shape": [{"float": [1, 8, 8, 4]}], "output_type_shape": [{"float": [1, 8, 8, 4]}]}
    records = [
        {
            "cat": "Node",
            "pid": 1,
            "tid": 1,
            "dur": 45,
            "ts": node,
            "ph": "X",
            "name": f"/act{node}_kernel_time",
        }
        | {"args": {"op_name": "Sinh", "provider": "CPUExecutionProvider", **shapes}}
        for node in range(500)
    ]
    run = "".join(f"{json.dumps(record)},\n" for record in records)
    with path.open("w", encoding="utf-8") as log:
        log.write("[\n")
        while log.tell() < size:
            log.write(run)
        log.write('{"cat": "Session", "dur": 22500, "name": "model_run"}\n]\n')


def _name(chance: random.Random) -> str:
    return "".join(chance.choices(ascii_lowercase, k=7))


def _logcat(number: int, pid: int, rest: str) -> str:
    return f"12-01 10:14:{number // 1000 % 60:02}.{number % 1000:03} {pid:5} {pid:5} {rest}\n"


def _unknown_error(chance: random.Random, number: int, pid: int = 20412) -> str:
    step, part, thing = _name(chance), _name(chance), _name(chance)
    return _logcat(number, pid, f"E onnxruntime: QnnDsp <E> {part} failed to {step} the {thing}")


def _tensor_error(chance: random.Random, number: int) -> str:
    tensor = f"/decoder/block.{number % 24}/{_name(chance)}/Gemm_output_0"
    return _logcat(
        number, 20412, f"E onnxruntime: QnnDsp <E> no slot for {tensor} at {chance.getrandbits(32):#x}"
    )


def _denial(chance: random.Random, number: int) -> str:
    target = chance.choice(["sysfs", "proc", "vendor_qdsp_device", "adsprpcd_file"])
    subject = f'comm="{_name(chance)}" name="{_name(chance)}" ino={number} scontext=u:r:{_name(chance)}:s0'
    denial = f"avc: denied {{ open }} for {subject} tcontext=u:object_r:{target}:s0 tclass=file permissive=0"
    return _logcat(number, 500 + number % 900, f"W auditd  : type=1400 audit(0.0:{number}): {denial}")


def _quantizer_line(_: random.Random, number: int) -> str:
    sample, layer = number // 64 % 60, number % 64
    if not layer:
        return f"{number / 7:8.1f}ms [  INFO ] [QNN_CPU] QnnGraph execute start\n"
    return f"cache_{layer}_key -> C:\\work\\qairt-llm\\raw\\sample_{sample:02}\\cache.{layer}.key.raw\n"


def _genie_lines(_: random.Random, number: int) -> str:
    messages = ["QnnGraph_execute started. graph = 0x1e", "QnnGraph_execute done. status 0x0"]
    messages.append(f"Graph token_ar1_cl512_{number % 4 + 1}_of_4 execution finished with result 0")
    return "".join(f"Genie: {number / 3:8.1f}ms [  INFO ]  <I> {message}\n\n\n" for message in messages)


# Logs in which nearly every line has to be looked at. Each function gives the text for a line's number.
HARD_LOGS: dict[str, Callable[[random.Random, int], str]] = {
    "distinct unknown errors": _unknown_error,
    "the same from 30,000 processes": lambda chance, at: _unknown_error(chance, at, 1000 + at % 30_000),
    "one unknown error with many tensor names": _tensor_error,
    "SELinux denials": _denial,
    "a quantizer's console": _quantizer_line,
    "a Genie run": _genie_lines,
}


def _traceback(chance: random.Random, number: int) -> str:
    frame = f'  File "/app/qnn/{_name(chance)}.py", line {number}, in {_name(chance)}\n    {_name(chance)}()'
    return f"Traceback (most recent call last):\n{frame}\nRuntimeError: {_name(chance)} QNN {_name(chance)}\n"


# The worst that we know: no line has the shape of another, so each is read by itself.
SHAPELESS_LOGS: dict[str, Callable[[random.Random, int], str]] = {
    "prose about QNN": lambda chance, _: " ".join(chance.choices(README_WORDS, k=14)) + "\n",
    "tracebacks with ever new names": _traceback,
    "a known error with ever new codes and processes": lambda _, at: _logcat(
        at, 1000 + at % 30_000, f"E onnxruntime: QnnDsp <E> Failed to load skel, error: {at}"
    ),
}


def write_hard_log(path: Path, size: int, kind: str) -> None:
    chance, number, text_for = random.Random(5), 0, (HARD_LOGS | SHAPELESS_LOGS)[kind]
    with path.open("w", encoding="utf-8") as log:
        while size > 0:
            size -= log.write(text_for(chance, number := number + 1))


def write_short_log(path: Path) -> None:
    chance = random.Random(3)
    lines = (SAMPLES / "logcat.txt").read_text("utf-8").splitlines(keepends=True)
    path.write_text("".join([_phone_line(chance) for _ in range(100 - len(lines))] + lines), "utf-8")


def _phone_line(chance: random.Random) -> str:
    _, level, tag, message = chance.choices(PHONE_LINES, [line[0] for line in PHONE_LINES])[0]
    process = chance.randrange(60)
    values = {"n": chance.randrange(99_999), "d": chance.randrange(99), "x": f"{chance.getrandbits(28):x}"}
    pid = 500 + process * 37 + (5000 if tag in ("CamX", "sscrpcd", "audioadsprpcd") else 0)
    clock = f"12-01 10:{chance.randrange(60):02}:{chance.randrange(60):02}.{chance.randrange(1000):03}"
    body = f"{tag:<8}: {message}".format(app=f"com.example.service{process}", **values)
    return f"{clock} {pid:5} {pid + chance.randrange(30):5} {level} {body}\n"

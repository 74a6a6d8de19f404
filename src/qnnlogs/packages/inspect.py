"""Runs every check that the targets call for."""

import site
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from qnnlogs.packages.android import check_app, check_runtimes
from qnnlogs.packages.gather import Package
from qnnlogs.packages.libraries import check_libraries, read_libraries, release_of
from qnnlogs.packages.library_file import Release
from qnnlogs.packages.machine import check_machine
from qnnlogs.packages.models import Models
from qnnlogs.packages.phone import add_phone
from qnnlogs.packages.python import check_environment
from qnnlogs.packages.survey import Survey


def inspect(targets: Sequence[str], survey: Survey, *, adb: bool = False, app: str | None = None) -> None:
    """Without a target or a phone, it looks at this machine."""
    with ExitStack() as opened:
        package = Package(opened)
        if adb:
            add_phone(app, package, survey)
        elif not targets:
            check_machine(survey)
            package.environments = list(map(Path, [*site.getsitepackages(), site.getusersitepackages()]))
        for target in targets:
            package.add(target)
        libraries = read_libraries(package.files, survey)
        provided = {name for manifest in package.manifests for name in manifest.native_libraries}
        if package.manifests:
            check_app(package.manifests, libraries, survey)
        check_libraries(libraries, package.files, provided, survey)
        if package.environments:
            check_environment(package.environments, survey)
        models = Models(package, survey)
        version = survey.facts.get("qnn_version")
        models.check(release_of(libraries) or (Release(version) if version else None))
        if any(manifest.kind != "aar" for manifest in package.manifests):
            check_runtimes(package.files, libraries, [] if models.compiled else models.plain, survey)

"""Checks a Python environment from its packages' metadata. Nothing of it is imported."""

import os
import platform
import re
from importlib.metadata import Distribution, distributions
from pathlib import Path

from qnnlogs.packages.files import File
from qnnlogs.packages.libraries import check_libraries, read_libraries
from qnnlogs.packages.library_file import series
from qnnlogs.packages.survey import Survey
from qnnlogs.packages.wording import is_named, table
from qnnlogs.read.repair import clean_name

_SITES = ("lib/python3*/site-packages", "Lib/site-packages")


def site_folders(target: Path) -> list[Path]:
    """Of an environment that is given by its folder, its interpreter or its site-packages."""
    if re.fullmatch(r"python[\d.]*(?:\.exe)?", target.name) and os.path.isfile(target):  # noqa: PTH113
        homes = [target.parent, target.parent.parent]
    elif not os.path.isdir(target):  # noqa: PTH112 (Path.is_dir can raise)
        return []
    elif target.name in ("site-packages", "dist-packages"):
        return [target]
    else:
        homes = [target]
    return sorted(
        {site.resolve(): site for home in homes for name in _SITES for site in home.glob(name)}.values()
    )


def check_environment(sites: list[Path], survey: Survey) -> None:
    rules = table("python")
    found = distributions(path=list(map(str, sites)))
    installed = {re.sub(r"[_.]", "-", item.name or "").lower(): item for item in found}
    for name in installed.keys() & rules["with_libraries"]:
        survey.has_qualcomm = True
        survey.facts["language"] = "python"
        paths = (Path(str(path.locate())) for path in installed[name].files or ())
        files = [File.on_disk(path) for path in paths if path.is_file()]
        files = [file for file in files if is_named("library", file.name)]
        libraries = read_libraries(files, survey)
        check_libraries(libraries, files, set(), survey)
        is_x64 = "win_amd64" in (installed[name].read_text("WHEEL") or "")
        if (
            is_x64
            and _is_arm_pc()
            and not any(item.headers.machine in ("arm64ec", "arm64x") for item in libraries)
        ):
            survey.find(
                "emulated_python", clean_name(str(sites[0])), provider=f"{name} {installed[name].version}"
            )
    if provider := installed.get(rules["provider"]):
        runtimes = {name: installed[name] for name in rules["runtimes"] if name in installed}
        _check_versions(provider, runtimes, clean_name(str(sites[0])), survey)


def _check_versions(
    provider: Distribution, runtimes: dict[str, Distribution], where: str, survey: Survey
) -> None:
    rules, version = table("python"), series(provider.version)
    own = f"{rules['provider']} {provider.version}"
    others = [f"{name} {item.version}" for name, item in runtimes.items()]
    is_plugin = version >= series(rules["provider_is_a_plugin_from"])
    survey.facts["runtime"] = "onnxruntime"
    with survey.checking("versions", packages=" with ".join([own, *others])):
        if len(runtimes) + (not is_plugin) > 1:
            survey.find("two_runtimes", where, packages=" and ".join(others if is_plugin else [own, *others]))
        elif is_plugin and not runtimes:
            survey.find("provider_without_runtime", where, provider=own)
        elif runtimes:
            (runtime,) = runtimes.values()
            survey.facts["runtime_version"] = clean_name(runtime.version)
            for rule in rules["conflicts"]:
                pairs = ((version, rule["provider"]), (series(runtime.version), rule["runtime"]))
                if all(series(low) <= found < series(high) for found, (low, high) in pairs):
                    survey.find(rule["measure"], where, provider=own, runtime_package=others[0])


def _is_arm_pc() -> bool:
    """An emulated Python says that its machine is AMD64, but the processor's name gives it away."""
    return "arm" in (platform.machine() + os.environ.get("PROCESSOR_IDENTIFIER", "")).lower()

"""Makes the package depend on onnxruntime if it is built on a Linux that onnxruntime has wheels for."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

_HAVE_WHEELS = {"manylinux_2_28_x86_64", "manylinux_2_28_aarch64"}


class AddOnnxRuntime(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not _HAVE_WHEELS.isdisjoint(platform_tags()):
            needed = self.metadata.core.optional_dependencies["embeddings"]
            build_data["dependencies"] += [
                f"{requirement}; sys_platform == 'linux'" for requirement in needed
            ]

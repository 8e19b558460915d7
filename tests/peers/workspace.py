"""Where the binaries, the data and the outputs are."""

import argparse
import shutil
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Argument, Command, CommandFailed


@dataclass(frozen=True)
class Workspace:
    binaries: Path
    data: Path
    out: Path

    @property
    def spooky_csv(self) -> Path:
        return self.data / "spooky" / "train.csv"

    def stage(self, name: str, *arguments: Argument, quiet: bool = True) -> Command:
        """The command line of `quire-NAME`."""
        binary = self.binaries / f"quire-{name}"
        if not binary.exists():
            raise CommandFailed(f"{binary} is missing; build it with `cargo build --release`")
        return [binary.absolute(), *arguments, *(["--quiet"] if quiet else [])]

    def folder(self, name: str) -> Path:
        folder = self.out / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def cached_input(self, name: str, build: Callable[[Path], None]) -> Path:
        """A file or folder that is built once. It is renamed into place, so half of one is never reused."""
        path = self.folder("inputs") / name
        if not path.exists():
            partial = path.with_name(f"{name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            build(partial)
            partial.rename(path)
        return path

    def unpacked(self, name: str) -> Path:
        """The folder that holds the contents of the data's `NAME.tar.gz`."""

        def unpack(folder: Path) -> None:
            with tarfile.open(self.data / f"{name}.tar.gz") as archive:
                archive.extractall(folder, filter="data")

        return self.cached_input(name, unpack)


def workspace_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the flags that a `Workspace` is made from."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=Path, default=Path("target/release"), help="folder of Quire's binaries")
    parser.add_argument("--data", type=Path, required=True, help="folder of the public data sets")
    parser.add_argument("--out", type=Path, default=Path("data/out/bench"), help="folder for outputs")
    return parser

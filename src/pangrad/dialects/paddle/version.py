"""The release of Paddle whose results pangrad follows."""

from pangrad.dialects.kit import public

full_version = "3.3.1"
major, minor, patch = full_version.split(".")


@public
def cuda() -> str:
    """The word "False", as from a build of Paddle that is tied to no release of CUDA."""
    return "False"


cudnn = public.alias("cudnn", cuda)


@public
def show() -> None:
    """Print the release."""
    print(f"full_version: {full_version}\nmajor: {major}\nminor: {minor}\npatch: {patch}")

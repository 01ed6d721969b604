"""Where the published models come from, and where they are kept."""

from __future__ import annotations

import os

from pangrad.dialects.kit import public
from pangrad.dialects.nnabla.utils.download import get_data_home

__all__ = ["get_model_home", "get_model_url_base"]


@public
def get_model_home() -> str:
    """The folder `~/nnabla_data/nnp_models`, which is made if it is missing."""
    home = os.path.join(get_data_home(), "nnp_models")
    os.makedirs(home, exist_ok=True)
    return home


@public
def get_model_url_base() -> str:
    """The address that models are fetched from, which `NNABLA_MODELS_URL_BASE` overrides."""
    return os.environ.get("NNABLA_MODELS_URL_BASE", "https://nnabla.org/pretrained-models/nnp_models/")

"""torch.utils.model_zoo: the older name for loading a checkpoint by its address."""

from pangrad.dialects.torch.hub import load_state_dict_from_url as load_url

__all__ = ["load_url"]

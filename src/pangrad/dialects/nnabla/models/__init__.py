"""Networks that NNabla's makers trained and published."""

__all__ = ["imagenet", "utils"]

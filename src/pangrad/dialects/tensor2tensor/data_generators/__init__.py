"""Problems: how examples are made, stored and read."""

from pangrad.dialects.kit import paths

paths(__name__, {"text_encoder": ".._text_encoder", "tokenizer": ".._tokenizer"})

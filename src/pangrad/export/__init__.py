"""Models out of pangrad and between its dialects. Both work on traced primitives, so they serve every dialect."""

from pangrad.export.onnx import to_onnx
from pangrad.export.transferring import TransferError, transfer

__all__ = ["to_onnx", "transfer", "TransferError"]

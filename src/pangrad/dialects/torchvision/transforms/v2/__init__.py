"""torchvision.transforms.v2, for images and videos, with their masks, boxes and key points."""

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision.transforms._base import publish_transforms
from pangrad.dialects.torchvision.transforms.functional import InterpolationMode
from pangrad.dialects.torchvision.transforms.transforms import AutoAugmentPolicy
from pangrad.dialects.torchvision.transforms.v2 import functional
from pangrad.dialects.torchvision.transforms.v2._annotations import (
    ClampBoundingBoxes,
    ClampKeyPoints,
    ConvertBoundingBoxFormat,
    SanitizeBoundingBoxes,
    SanitizeKeyPoints,
    SetClampingMode,
)
from pangrad.dialects.torchvision.transforms.v2._colour import (
    ColorJitter,
    GaussianBlur,
    Grayscale,
    LinearTransformation,
    Normalize,
    RandomAdjustSharpness,
    RandomAutocontrast,
    RandomEqualize,
    RandomErasing,
    RandomGrayscale,
    RandomInvert,
    RandomPosterize,
    RandomSolarize,
)
from pangrad.dialects.torchvision.transforms.v2._containers import (
    Compose,
    Identity,
    Lambda,
    RandomApply,
    RandomChoice,
    RandomOrder,
)
from pangrad.dialects.torchvision.transforms.v2._conversions import (
    ConvertImageDtype,
    PILToTensor,
    ToDtype,
    ToImage,
    ToPILImage,
    ToPureTensor,
    ToTensor,
)
from pangrad.dialects.torchvision.transforms.v2._distortions import (
    JPEG,
    RGB,
    GaussianNoise,
    RandomChannelPermutation,
    RandomPhotometricDistort,
)
from pangrad.dialects.torchvision.transforms.v2._framing import (
    ElasticTransform,
    RandomIoUCrop,
    RandomResize,
    RandomShortestSize,
    RandomZoomOut,
    ScaleJitter,
    UniformTemporalSubsample,
)
from pangrad.dialects.torchvision.transforms.v2._geometry import (
    CenterCrop,
    FiveCrop,
    Pad,
    RandomAffine,
    RandomCrop,
    RandomHorizontalFlip,
    RandomPerspective,
    RandomResizedCrop,
    RandomRotation,
    RandomVerticalFlip,
    Resize,
    TenCrop,
)
from pangrad.dialects.torchvision.transforms.v2._mixing import CutMix, MixUp
from pangrad.dialects.torchvision.transforms.v2._policies import AugMix, AutoAugment, RandAugment, TrivialAugmentWide
from pangrad.dialects.torchvision.transforms.v2._transform import Transform, query_size

__all__ = [
    "functional", "Transform", "AugMix",
    "AutoAugmentPolicy", "InterpolationMode", "AutoAugment", "CenterCrop", "ColorJitter",
    "Compose", "ConvertImageDtype", "CutMix", "FiveCrop", "GaussianBlur", "Grayscale", "Identity", "Lambda",
    "LinearTransformation", "MixUp", "Normalize", "PILToTensor", "Pad", "RandAugment", "RandomAdjustSharpness",
    "RandomAffine", "RandomApply", "RandomAutocontrast", "RandomChoice", "RandomCrop", "RandomEqualize",
    "RandomErasing", "RandomGrayscale", "RandomHorizontalFlip", "RandomInvert", "RandomOrder", "RandomPerspective",
    "RandomPosterize", "RandomResizedCrop", "RandomRotation", "RandomSolarize", "RandomVerticalFlip", "Resize",
    "TenCrop", "ToDtype", "ToImage", "ToPILImage", "ToPureTensor", "ToTensor", "TrivialAugmentWide",
    "ConvertBoundingBoxFormat", "ClampBoundingBoxes", "SetClampingMode", "ClampKeyPoints", "SanitizeBoundingBoxes",
    "SanitizeKeyPoints", "RandomResize", "RandomShortestSize", "ScaleJitter", "RandomZoomOut", "RandomIoUCrop",
    "ElasticTransform", "UniformTemporalSubsample", "RGB", "RandomChannelPermutation", "RandomPhotometricDistort",
    "GaussianNoise", "JPEG",
    "query_size",
]  # fmt: skip

publish_transforms(
    "torchvision.transforms.v2", AutoAugment, CenterCrop, ColorJitter, Compose, ConvertImageDtype, CutMix, FiveCrop,
    GaussianBlur, Grayscale, Identity, Lambda, LinearTransformation, MixUp, Normalize, PILToTensor, Pad, RandAugment,
    RandomAdjustSharpness, RandomAffine, RandomApply, RandomAutocontrast, RandomChoice, RandomCrop, RandomEqualize,
    RandomErasing, RandomGrayscale, RandomHorizontalFlip, RandomInvert, RandomOrder, RandomPerspective, RandomPosterize,
    RandomResizedCrop, RandomRotation, RandomSolarize, RandomVerticalFlip, Resize, TenCrop, ToDtype, ToImage,
    ToPILImage, ToPureTensor, ToTensor, TrivialAugmentWide,
)  # fmt: skip
publish(
    "torchvision.transforms.v2", AugMix,
    ConvertBoundingBoxFormat, ClampBoundingBoxes, SetClampingMode, ClampKeyPoints,
    SanitizeBoundingBoxes, SanitizeKeyPoints, RandomResize, RandomShortestSize, ScaleJitter, RandomZoomOut,
    RandomIoUCrop, ElasticTransform, UniformTemporalSubsample, RGB, RandomChannelPermutation, RandomPhotometricDistort,
    GaussianNoise, JPEG,
)  # fmt: skip

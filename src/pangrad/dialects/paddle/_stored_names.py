"""Modules that pickles from earlier releases name, and where their classes are now."""

from pangrad.dialects.kit import paths

paths("pangrad.dialects.paddle", {"_parameters": ".nn._parameters", "nn._layer": ".nn", "nn._weighted": ".nn"})

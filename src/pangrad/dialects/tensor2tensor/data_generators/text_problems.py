"""Problems whose examples are texts. A subclass gives `generate_samples`."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensor2tensor import _text_encoder as text_encoder
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.data_generators import generator_utils
from pangrad.dialects.tensor2tensor.data_generators.generator_utils import Examples
from pangrad.dialects.tensor2tensor.data_generators.problem import DatasetSplit, Problem
from pangrad.dialects.tensor2tensor.layers.modalities import ModalityType
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.tensor import Tensor
    from pangrad.dialects.tensorflow.io._examples import Feature

__all__ = [
    "Text2ClassProblem", "Text2SelfProblem", "Text2TextProblem", "VocabType", "text2class_txt_iterator",
    "text2self_txt_iterator", "text2text_generate_encoded", "text2text_txt_iterator", "text2text_txt_tab_iterator",
    "txt_line_iterator",
]  # fmt: skip


class VocabType:
    """The kinds of vocabulary: bytes, subwords that are learned from the data, and the words of a given file."""

    CHARACTER, SUBWORD, TOKEN = "character", "subwords", "tokens"


class Text2TextProblem(Problem):
    """From text to text. `generate_samples` gives dictionaries with the strings "inputs" and "targets".

    Unless `is_generate_per_split`, it is called once, and its samples are dealt out to the shards of all splits.
    """

    is_generate_per_split: bool
    dataset_splits: Sequence[Mapping[str, Any]] = (
        {"split": DatasetSplit.TRAIN, "shards": 100},
        {"split": DatasetSplit.EVAL, "shards": 1},
    )
    vocab_type, approx_vocab_size, max_subtoken_length = VocabType.SUBWORD, 2**15, 200
    additional_reserved_tokens: Sequence[str] = ()
    oov_token = max_samples_for_vocab = packed_length = None
    use_vocab_from_other_problem: Text2TextProblem | None = None
    inputs_prefix = targets_prefix = ""
    batch_size_means_tokens = True

    def generate_samples(self, data_dir: str, tmp_dir: str, dataset_split: str) -> Examples:
        raise NotImplementedError(f"{type(self).__name__} must define `generate_samples`.")

    @property
    def vocab_filename(self) -> str:
        if other := self.use_vocab_from_other_problem:
            return other.vocab_filename
        size = f".{self.approx_vocab_size}" if self.vocab_type == VocabType.SUBWORD else ""
        return f"vocab.{self.dataset_filename()}{size}.{self.vocab_type}"

    def generate_text_for_vocab(self, data_dir: str, tmp_dir: str) -> Iterator[str]:
        samples = self.generate_samples(data_dir, tmp_dir, DatasetSplit.TRAIN)
        for sample in itertools.islice(samples, self.max_samples_for_vocab):
            yield from (sample[name] for name in ("inputs", "targets") if name in sample)

    def get_or_create_vocab(self, data_dir: str, tmp_dir: Any, force_get: bool = False) -> text_encoder.TextEncoder:
        if self.vocab_type == VocabType.CHARACTER:
            return text_encoder.ByteTextEncoder()
        path = os.path.join(data_dir, self.vocab_filename)
        if self.vocab_type == VocabType.TOKEN:
            return text_encoder.TokenTextEncoder(path, replace_oov=self.oov_token)
        if self.vocab_type != VocabType.SUBWORD:
            raise ValueError(f"Unrecognized VocabType: {self.vocab_type}")
        if force_get:
            return text_encoder.SubwordTextEncoder(path)
        if other := self.use_vocab_from_other_problem:
            return other.get_or_create_vocab(data_dir, tmp_dir)
        return generator_utils.get_or_generate_vocab_inner(
            data_dir, self.vocab_filename, self.approx_vocab_size, self.generate_text_for_vocab(data_dir, tmp_dir),
            self.max_subtoken_length, [*text_encoder.RESERVED_TOKENS, *self.additional_reserved_tokens],
        )  # fmt: skip

    def feature_encoders(self, data_dir: str) -> dict[str, text_encoder.TextEncoder]:
        names = ["targets", "inputs"] if self.has_inputs else ["targets"]
        return dict.fromkeys(names, self.get_or_create_vocab(data_dir, None, force_get=True))

    def generate_encoded_samples(self, data_dir: str, tmp_dir: str, dataset_split: str) -> Examples:
        samples, vocab = (
            self.generate_samples(data_dir, tmp_dir, dataset_split),
            self.get_or_create_vocab(data_dir, tmp_dir),
        )
        return text2text_generate_encoded(
            samples, vocab, None, self.has_inputs, self.inputs_prefix, self.targets_prefix
        )

    def generate_data(self, data_dir: str, tmp_dir: str, task_id: int = -1) -> None:
        if self.packed_length:
            raise UnsupportedError("pangrad doesn't pack several examples into one. Leave `packed_length` None.")
        files = {x["split"]: self._filepaths(data_dir, x["split"], x["shards"], True) for x in self.dataset_splits}
        if not self.is_generate_per_split:
            files = {DatasetSplit.TRAIN: [path for each in files.values() for path in each]}
        for split, names in files.items():
            generator_utils.write_shuffled(self.generate_encoded_samples(data_dir, tmp_dir, split), names)

    def hparams(self, defaults: HParams, model_hparams: HParams | None) -> None:
        defaults.vocab_size = {name: encoder.vocab_size for name, encoder in self._encoders.items()}
        defaults.modality, defaults.stop_at_eos = dict.fromkeys(self._encoders, ModalityType.SYMBOL), 1
        defaults.loss_multiplier = 2.0 if self.vocab_type == VocabType.CHARACTER else 1.0

    def example_reading_spec(self) -> tuple[dict[str, Feature], dict[str, Callable[..., Tensor]] | None]:
        fields, decoders = super().example_reading_spec()
        return {name: field for name, field in fields.items() if self.has_inputs or name != "inputs"}, decoders


class Text2SelfProblem(Text2TextProblem):
    """Modelling a language: samples have only "targets"."""

    has_inputs = False


class Text2ClassProblem(Text2TextProblem):
    """From text to a class: samples have the string "inputs" and the number "label", below `num_classes`."""

    num_classes: int

    @hints("data_dir")
    def class_labels(self, data_dir: str) -> Sequence[str]:
        return [f"ID_{number}" for number in range(self.num_classes)]

    def generate_encoded_samples(self, data_dir: str, tmp_dir: str, dataset_split: str) -> Examples:
        vocab = self.get_or_create_vocab(data_dir, tmp_dir)
        for sample in self.generate_samples(data_dir, tmp_dir, dataset_split):
            yield {"inputs": [*vocab.encode(sample["inputs"]), text_encoder.EOS_ID], "targets": [sample["label"]]}

    def feature_encoders(self, data_dir: str) -> dict[str, text_encoder.TextEncoder]:
        return super().feature_encoders(data_dir) | {
            "targets": text_encoder.ClassLabelEncoder(self.class_labels(data_dir))
        }

    def hparams(self, defaults: HParams, model_hparams: HParams | None) -> None:
        defaults.modality = {"inputs": ModalityType.SYMBOL, "targets": ModalityType.CLASS_LABEL}
        defaults.vocab_size = {"inputs": self._encoders["inputs"].vocab_size, "targets": self.num_classes}

    def example_reading_spec(self) -> tuple[dict[str, Feature], dict[str, Callable[..., Tensor]] | None]:
        return {"inputs": tf.VarLenFeature(tf.int64), "targets": tf.FixedLenFeature([1], tf.int64)}, None


@public
def text2text_generate_encoded(
    sample_generator: Examples, vocab: text_encoder.TextEncoder, targets_vocab: text_encoder.TextEncoder | None = None,
    has_inputs: bool = True, inputs_prefix: str = "", targets_prefix: str = "",
) -> Examples:  # fmt: skip
    """Each sample with its texts as ids, which end with that of the end."""
    sides = {"inputs": (vocab, inputs_prefix)} if has_inputs else {}
    sides["targets"] = targets_vocab or vocab, targets_prefix
    for sample in sample_generator:
        ids = {name: [*own.encode(prefix + sample[name]), text_encoder.EOS_ID] for name, (own, prefix) in sides.items()}
        yield {**sample, **ids}


@public
def txt_line_iterator(txt_path: PathLike) -> Iterator[str]:
    """The lines of a file, without the spaces around them."""
    with open(txt_path, encoding="utf-8-sig", newline="\n") as file:
        yield from map(str.strip, file)


@public
def text2text_txt_iterator(source_txt_path: PathLike, target_txt_path: PathLike) -> Examples:
    """A sample for each pair of lines of two files, which must be equally long."""
    pairs = zip(txt_line_iterator(source_txt_path), txt_line_iterator(target_txt_path), strict=True)
    return ({"inputs": source, "targets": target} for source, target in pairs)


@public
def text2text_txt_tab_iterator(txt_path: PathLike) -> Examples:
    """A sample for each line that has a tab between its inputs and its targets."""
    rows = (line.partition("\t") for line in txt_line_iterator(txt_path))
    return ({"inputs": source.strip(), "targets": target.strip()} for source, tab, target in rows if tab)


@public
def text2self_txt_iterator(txt_path: PathLike) -> Examples:
    """A sample for each line of a file."""
    return ({"targets": line} for line in txt_line_iterator(txt_path))


@public
def text2class_txt_iterator(
    source_txt_path: PathLike, label_txt_path: PathLike, class_strs: Sequence[str] | None = None
) -> Examples:
    """A sample for each pair of lines of two files. Labels are numbers, or among the names `class_strs`."""
    for sample in text2text_txt_iterator(source_txt_path, label_txt_path):
        yield {"inputs": sample["inputs"], "label": (class_strs.index if class_strs else int)(sample["targets"])}

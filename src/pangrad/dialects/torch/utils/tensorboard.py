"""torch.utils.tensorboard, on the native event writer. It needs no TensorBoard to be installed."""

from __future__ import annotations

import os
import socket
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.core.host import from_host
from pangrad.core.tensor import BaseTensor, HostValue
from pangrad.data.datasets import as_array
from pangrad.dialects.kit import hints, paths, public, unsupported_attribute
from pangrad.dialects.torch._tensor import Tensor
from pangrad.formats import events, hyperparameters, projector
from pangrad.ops.composites import metrics
from pangrad.vision.grids import make_grid

__all__ = ["FileWriter", "SummaryWriter"]

_GROWING_EDGES = 1e-12 * 1.1 ** np.arange(774)
_TENSORFLOW_BINS = np.concat([-_GROWING_EDGES[::-1], [0], _GROWING_EDGES]).tolist()

Step: TypeAlias = int | None
Values: TypeAlias = BaseTensor | HostValue


@public
def hparams(
    hparam_dict: dict[str, bool | str | float | Tensor | None] | None = None,
    metric_dict: dict[str, float | Tensor] | None = None,
    hparam_domain_discrete: Mapping[str, Sequence[bool | str | float]] | None = None,
) -> tuple[Any, Any, Any]:
    """The three summaries that describe a run's settings. Only the keys of `metric_dict` are read."""
    if not (isinstance(hparam_dict, dict) and isinstance(metric_dict, dict)):
        raise TypeError("hparam_dict and metric_dict must be dictionaries.")
    settings = {name: _setting(name, value) for name, value in hparam_dict.items() if value is not None}
    return hyperparameters.summaries(settings, metric_dict, hparam_domain_discrete or {})


def _setting(name: str, value: object) -> hyperparameters.Setting:
    if isinstance(value, BaseTensor):
        return float(as_array(value).flat[0])
    if not isinstance(value, int | float | str):
        raise ValueError(f"The setting {name!r} must be a number, a string or a tensor, not {type(value).__name__}.")
    return value


class FileWriter(events.EventWriter):
    """One event file in `log_dir`, which takes summaries that are made already."""

    @hints("max_queue", "flush_secs")
    def __init__(
        self, log_dir: str | os.PathLike[str], max_queue: int = 10, flush_secs: int = 120, filename_suffix: str = ""
    ) -> None:
        super().__init__(log_dir, filename_suffix)

    def get_logdir(self) -> str:
        return str(self.path.parent)

    def add_summary(self, summary: Any, global_step: int | None = None, walltime: float | None = None) -> None:
        self.write(summary.SerializeToString(), global_step or 0, walltime)  # it may be of TensorBoard's own class

    def flush(self) -> None:
        """Nothing is ever held back."""


class SummaryWriter:
    """Writes numbers, pictures and text for TensorBoard to `log_dir`. Each event is written at once."""

    @hints("max_queue", "flush_secs")
    def __init__(
        self,
        log_dir: str | os.PathLike[str] | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: int = 120,
        filename_suffix: str = "",
    ) -> None:
        run = f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}"
        self.log_dir, self.filename_suffix = log_dir or os.path.join("runs", run), filename_suffix
        self._writers: dict[str, FileWriter] = {}
        writer = self._writer()
        if purge_step is not None:
            writer.purge_from(purge_step)

    def get_logdir(self) -> str | os.PathLike[str]:
        return self.log_dir

    def _get_file_writer(self) -> FileWriter:
        return self._writer()

    file_writer = property(_get_file_writer)

    def add_scalar(
        self, tag: str, scalar_value: Values, global_step: Step = None, walltime: float | None = None
    ) -> None:
        self._writer().write(events.scalar(tag, as_array(scalar_value).item()), global_step or 0, walltime)

    def add_scalars(
        self, main_tag: str, tag_scalar_dict: Mapping[str, Values], global_step: Step = None,
        walltime: float | None = None,
    ) -> None:  # fmt: skip
        """Each value goes to a run of its own, so that TensorBoard draws them in one chart."""
        for tag, value in tag_scalar_dict.items():
            writer = self._writer(f"{main_tag.replace('/', '_')}_{tag}")
            writer.write(events.scalar(main_tag, as_array(value).item()), global_step or 0, walltime)

    def add_hparams(
        self,
        hparam_dict: dict[str, bool | str | float | Tensor | None],
        metric_dict: dict[str, float | Tensor],
        hparam_domain_discrete: Mapping[str, Sequence[bool | str | float]] | None = None,
        run_name: str | None = None,
        global_step: int | None = None,
    ) -> None:
        """Write settings and their results as a run of their own, in the folder `run_name`."""
        summaries = hparams(hparam_dict, metric_dict, hparam_domain_discrete)
        with SummaryWriter(os.path.join(self.log_dir, run_name or str(time.time()))) as run:
            for summary in summaries:
                run.file_writer.add_summary(summary, global_step)
            for tag, value in metric_dict.items():
                run.add_scalar(tag, value, global_step)

    def add_histogram(
        self,
        tag: str,
        values: Values,
        global_step: Step = None,
        bins: str | int | Sequence[float] = "tensorflow",
        walltime: float | None = None,
        max_bins: int | None = None,
    ) -> None:
        array = as_array(values).astype(np.float64)
        finite = array[np.isfinite(array)]
        edges = np.histogram_bin_edges(finite, _TENSORFLOW_BINS if str(bins) == "tensorflow" else bins)
        if finite.size:  # only the buckets between the extremes
            first, last = np.searchsorted(edges, [finite.min(), finite.max()], "right")
            edges = edges[max(min(first, len(edges) - 1) - 1, 0) : last + 1]
        if max_bins is not None:
            edges = np.append(edges[: -1 : -(-(len(edges) - 1) // max_bins)], edges[-1])
        self._writer().write(events.histogram(tag, array, edges.tolist()), global_step or 0, walltime)

    def add_image(
        self, tag: str, img_tensor: Values, global_step: Step = None, walltime: float | None = None,
        dataformats: str = "CHW",
    ) -> None:  # fmt: skip
        array, axes = as_array(img_tensor), dataformats.upper()
        if array.ndim != len(axes):
            raise ShapeError(f"The image {tag!r} has shape {array.shape}, which doesn't fit dataformats={axes!r}.")
        absent = "".join(axis for axis in "NC" if axis not in axes)
        batch = array[(None,) * len(absent)].transpose([(absent + axes).index(axis) for axis in "NCHW"])
        pixels = as_array(make_grid(from_host(batch), padding=0)).astype(np.float32).transpose(1, 2, 0)
        pixels = np.clip(pixels * (1 if array.dtype == np.uint8 else 255), 0, 255).astype(np.uint8)
        self._writer().write(events.image(tag, pixels), global_step or 0, walltime)

    def add_images(
        self, tag: str, img_tensor: Values, global_step: Step = None, walltime: float | None = None,
        dataformats: str = "NCHW",
    ) -> None:  # fmt: skip
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_figure(
        self, tag: str, figure: Any, global_step: Step = None, close: bool = True, walltime: float | None = None
    ) -> None:
        from matplotlib import pyplot
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        pictures = []
        for one in figure if isinstance(figure, list) else [figure]:
            canvas = FigureCanvasAgg(one)
            canvas.draw()
            pictures.append(np.array(canvas.buffer_rgba())[..., :3])
            if close:
                pyplot.close(one)
        self.add_image(tag, np.stack(pictures), global_step, walltime, "NHWC")

    def add_text(self, tag: str, text_string: str, global_step: Step = None, walltime: float | None = None) -> None:
        self._writer().write(events.text(f"{tag}/text_summary", text_string), global_step or 0, walltime)

    def add_pr_curve(
        self, tag: str, labels: Values, predictions: Values, global_step: Step = None, num_thresholds: int = 127,
        weights: Values | None = None, walltime: float | None = None,
    ) -> None:  # fmt: skip
        """Precision against recall, for probabilities of `labels` that are 0 or 1, at up to 127 even thresholds."""
        count, true = min(num_thresholds, 127), as_array(labels).astype(np.float64).ravel()
        buckets = np.floor(as_array(predictions).ravel() * (count - 1))
        shares = 1.0 if weights is None else as_array(weights).ravel()
        hits, alarms = (
            np.histogram(buckets, count, (0, count - 1), weights=x * shares)[0][::-1].cumsum()[::-1]
            for x in (true, 1 - true)
        )
        misses = hits[0] - hits
        rows = [hits, alarms, alarms[0] - alarms, misses, metrics.precision(hits, alarms), metrics.recall(hits, misses)]
        self._writer().write(events.precision_recall_curve(tag, np.stack(rows)), global_step or 0, walltime)

    def add_embedding(
        self, mat: Tensor | np.ndarray, metadata: Any = None, label_img: Tensor | np.ndarray | None = None,
        global_step: Step = None, tag: str = "default", metadata_header: Sequence[str] | None = None,
    ) -> None:  # fmt: skip
        """Vectors for the projector, each perhaps with a label, or one for each header, and a picture in [0, 1]."""
        vectors, labels, pictures = as_array(mat), None, None
        if vectors.ndim != 2 or any(x is not None and len(x) != len(vectors) for x in (metadata, label_img)):
            raise ShapeError(f"Embeddings must be a matrix with a row for each label and picture, not {vectors.shape}.")
        if metadata is not None:
            labels = [[label] for label in metadata] if metadata_header is None else [metadata_header, *metadata]
        if label_img is not None:
            pictures = np.clip(as_array(label_img).transpose(0, 2, 3, 1) * 255.0, 0, 255).astype(np.uint8)
        projector.add_embedding(self.log_dir, tag, int(global_step or 0), vectors, labels, pictures)

    @hints("input_to_model", "verbose", "use_strict_trace")
    def add_graph(
        self, model: object, input_to_model: object = None, verbose: bool = False, use_strict_trace: bool = True
    ) -> None:
        warnings.warn("pangrad draws no graph in TensorBoard; the model's layers are logged as text.", stacklevel=2)
        self.add_text("graph", "\n".join(f"    {line}" for line in repr(model).splitlines()))

    def flush(self) -> None:
        """Nothing is ever held back."""

    def close(self) -> None:
        while self._writers:
            self._writers.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise unsupported_attribute(self, name)

    def _writer(self, run: str = "") -> FileWriter:
        if run not in self._writers:
            self._writers[run] = FileWriter(os.path.join(self.log_dir, run), filename_suffix=self.filename_suffix)
        return self._writers[run]


paths(__name__, {"writer": __name__, "summary": {"hparams": hparams}})

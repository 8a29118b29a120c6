"""Stock int8 runtimes, which only tokenise and encode. They need the `benchmarks` extra.

Each gets texts sorted by length, in padded groups, on one single-threaded stream a core: their fastest form.
Their models are converted on first use, which takes minutes, and kept in the cache folder.
"""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import platformdirs
import torch

from models.base import BaseEncoder
from models.encoder import Encoder
from models.tokens import Tokeniser, by_length, pad

# All three would report to their makers. OpenVINO and NNCF go without if they cannot import this package.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None

import onnxruntime  # noqa: E402
import openvino  # noqa: E402

CACHE = platformdirs.user_cache_path("moodwire") / "peers"
TOKEN_BUDGETS = (128, 256, 512)
_INPUTS = ("embeddings", "mask")


class Peer:
    def __init__(self, config, calibration_texts):
        self.base = BaseEncoder(config)
        self.tokeniser = Tokeniser(self.base, config.max_tokens)
        self.folder = CACHE / f"{config.name.replace('/', '-')}-{self.base.settings['num_hidden_layers']}"
        self.calibration_texts = calibration_texts
        self.token_budget = 256
        self._pool = ThreadPoolExecutor(torch.get_num_threads())
        self._token_vectors = self.base.token_vectors.float().numpy()
        self._stream = threading.local()

    def __call__(self, texts):
        ids = [piece for item in self.tokeniser(texts) for piece in item.pieces]
        groups = list(by_length(ids, self.token_budget))[::-1]
        vectors = self._pool.map(lambda group: self.run(self.inputs([ids[i] for i in group])), groups)
        return np.concatenate(list(vectors))[np.concatenate(groups).argsort()]

    def inputs(self, ids):
        padded, mask = pad(ids)
        return dict(zip(_INPUTS, (self._token_vectors[padded], mask.astype(np.float32)), strict=True))

    def cached(self, name, write):
        path, draft = self.folder / name, self.folder / "drafts" / name
        if not path.exists():
            draft.parent.mkdir(parents=True, exist_ok=True)
            write(draft)
            for written in draft.parent.glob(f"{draft.stem}.*"):
                written.replace(self.folder / written.name)
        return path

    def exported(self):
        example = tuple(map(torch.from_numpy, self.inputs([[5, 6, 7], [5, 6]]).values()))
        options = {"input_names": list(_INPUTS), "dynamo": False}
        options["dynamic_axes"] = {name: {0: "texts", 1: "tokens"} for name in _INPUTS}
        return self.cached(
            "float.onnx", lambda path: torch.onnx.export(_Pooled(self.base).eval(), example, path, **options)
        )


class OnnxRuntime(Peer):
    """Dynamic int8."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(self.cached("dynamic.onnx", self._quantise), options)

    def run(self, inputs):
        return self._session.run(None, inputs)[0]

    def _quantise(self, path):
        from onnxruntime.quantization import quantize_dynamic

        quantize_dynamic(self.exported(), path, ["MatMul"], per_channel=True)


class OpenVino(Peer):
    """Static int8, by NNCF with SmoothQuant."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        threads = torch.get_num_threads()
        settings = {
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": "f32",
        }
        self._model = openvino.Core().compile_model(
            self.cached("static.xml", self._quantise), "CPU", settings
        )

    def run(self, inputs):
        if not hasattr(self._stream, "request"):
            self._stream.request = self._model.create_infer_request()
        # Only the asynchronous call runs on the model's own streams.
        self._stream.request.start_async(inputs)
        self._stream.request.wait()
        return self._stream.request.get_output_tensor().data.copy()

    def _quantise(self, path):
        import nncf

        examples = [self.inputs(item.pieces[:1]) for item in self.tokeniser(self.calibration_texts)]
        quantised = nncf.quantize(
            openvino.Core().read_model(self.exported()),
            nncf.Dataset(examples),
            model_type=nncf.ModelType.TRANSFORMER,
            subset_size=len(examples),
        )
        openvino.save_model(quantised, path, compress_to_fp16=False)


RUNTIMES = {"ONNX Runtime": OnnxRuntime, "OpenVINO": OpenVino}


class _Pooled(torch.nn.Module):
    def __init__(self, base):
        super().__init__()
        self.transformer = Encoder.load(base, attention="eager").transformer

    def forward(self, embeddings, mask):
        added = (mask[:, None, None] - 1) * 1e4
        tokens = self.transformer(inputs_embeds=embeddings, attention_mask=added).last_hidden_state
        return (tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

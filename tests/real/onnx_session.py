"""Runs the named model, and keeps some outputs, which live in ONNX Runtime's arena."""

import os
import sys

import numpy
from protocol import checkpoint, tell

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # PyPI's build would report to its makers
import onnxruntime  # noqa: E402

INFO = 1  # at this level the arena logs its total on standard error whenever it grows


def infer(session, rows):
    x = onnxruntime.OrtValue.ortvalue_from_numpy(numpy.ones((rows, 1024), "float32"))
    return session.run_with_ort_values(["y"], {"x": x})[0]


def main():
    onnxruntime.set_default_logger_severity(INFO)
    checkpoint("ready")
    session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
    outputs = [infer(session, rows) for rows in range(200, 260)]
    del outputs[::2]
    tell("in-use", sum(output.tensor_size_in_bytes() for output in outputs))
    checkpoint("done")


main()

"""Reads each picture that is named with RapidOCR on one thread, and prints a line of JSON for it."""

import json
import sys
import time

import cv2
from rapidocr import RapidOCR

cv2.setNumThreads(1)
engine = RapidOCR(
    params={
        "Global.log_level": "critical",
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    }
)


def upright_box(corners) -> list[int]:
    left, top = corners.min(axis=0)
    right, bottom = corners.max(axis=0)
    return [int(left), int(top), int(right - left), int(bottom - top)]


# The first call loads the models, which is not counted.
engine(sys.argv[1])
for path in sys.argv[1:]:
    start = time.process_time()
    result = engine(path)
    seconds = time.process_time() - start
    found = zip(result.txts, result.boxes) if result.txts else []
    lines = [{"text": text, "box": upright_box(corners)} for text, corners in found]
    print(json.dumps({"seconds": seconds, "lines": lines}), flush=True)

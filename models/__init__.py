"""The encoder, commonsense, COSMIC, LYSM and ECRC models, and the bundle that holds their weights."""

import os

# ONNX Runtime reports to its maker unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

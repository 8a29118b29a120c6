"""The encoder, commonsense, COSMIC, LYSM and ECRC models, and the bundle that holds their weights."""

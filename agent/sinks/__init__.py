"""Where alerts are posted. A sink only words the request; `courier` does the delivering."""

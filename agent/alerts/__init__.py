"""Where alerts are posted. A destination only words the request; `delivery` sends it."""

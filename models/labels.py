"""The default bundle's labels."""

VALENCE = {
    "neutral": 0.0,
    "joy": 1.0,
    "surprise": 0.0,
    "anger": -1.0,
    "sadness": -1.0,
    "disgust": -1.0,
    "fear": -1.0,
}
EMOTIONS = tuple(VALENCE)
LIFE_CAUSES = (
    *("career", "work_stress", "academic", "bullying", "relationships", "romance", "partner_children"),
    *("family", "health", "illness_death", "finance", "retirement"),
)
SERVICE_CAUSES = ("billing", "delivery", "product_fault", "account_access", "poor_service")
CAUSES = (*LIFE_CAUSES, *SERVICE_CAUSES, "none")
SIGNALS = (
    *("struggling", "wants_human", "leaving", "legal", "urgent"),
    *("hostile", "self_harm", "repeating", "resolved"),
)

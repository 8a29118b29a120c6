"""Support requests by intent: BANKING77 (Casanueva et al. 2020) and Bitext's customer service set."""

from pathlib import Path

import yaml

from training.datasets.signal_labels import labelled
from training.datasets.tables import read_csv
from training.dialogues import Dialogue, Line, Split, hold_out

# Intents that fit no one cause are left out.
_INTENTS = {
    "billing": """Refund_not_showing_up card_payment_fee_charged card_payment_not_recognised request_refund
        card_payment_wrong_exchange_rate cash_withdrawal_charge direct_debit_payment_not_recognised
        extra_charge_on_statement transaction_charged_twice transfer_fee_charged pending_card_payment
        check_cancellation_fee check_invoice get_invoice get_refund payment_issue track_refund""",
    "delivery": "card_arrival card_delivery_estimate delivery_options delivery_period track_order",
    "product_fault": "card_not_working contactless_not_working virtual_card_not_working",
    "account_access": """passcode_forgotten pin_blocked unable_to_verify_identity verify_my_identity
        recover_password registration_problems""",
    "poor_service": "complaint",
}
_CAUSES = {intent: frozenset({cause}) for cause, intents in _INTENTS.items() for intent in intents.split()}


def load_banking77(folder: Path, split: Split) -> list[Dialogue]:
    return _requests("banking77", banking77_requests(folder / "train.csv"), split)


def banking77_requests(path: Path) -> list[tuple[str, str]]:
    """Each text, with its intent."""
    return [(row["text"], row["category"]) for row in read_csv(path)]


def load_bitext(folder: Path, split: Split) -> list[Dialogue]:
    return _requests("bitext", bitext_requests(folder / "train_customer_service.yml"), split)


def bitext_requests(path: Path) -> list[tuple[str, str]]:
    groups = yaml.safe_load(path.read_bytes())["nlu"]
    return [(line[2:], group["intent"]) for group in groups for line in group["examples"].splitlines()]


def _requests(name: str, requests: list[tuple[str, str]], split: Split) -> list[Dialogue]:
    lines = (labelled(name, Line(text, cause=_CAUSES.get(intent, frozenset()))) for text, intent in requests)
    return hold_out([[line] for line in lines if line.is_labelled], split)

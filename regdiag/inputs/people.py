"""Telling from its header and its values that a column names people, or says how to reach them."""

import re
from collections.abc import Sequence

from regdiag.inputs.given_names import GIVEN_NAMES
from regdiag.inputs.table import words_in

EMAIL = r"[^\s@]@[^\s@.]+\.\w"
PHONE = (
    r"(?<![\w.+-])(?:(?:\+|00)[1-9](?:[ ()./-]{0,2}\d){7,14}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0[1-9](?:[ )./-]{0,2}\d){8,10}|\d{10,11})(?![\w-]|[.:]\d)"
)
CONTACT = re.compile(f"{EMAIL}|{PHONE}")
# 01.02.2024 10 and the like would pass for phone numbers.
DATE = re.compile(r"\b\d\d?[./-]\d\d?[./-]\d{4}\b")
TITLED = re.compile(r"^(?i:dr|mr|mrs|ms|miss|mx|prof|herr|frau|sr|sra|mme)\.? +[^\W\d_]{2}")
WITH_INITIALS = re.compile(r"^(?:[A-Z]\. ?){1,2}[A-Z][a-z'’-]+$|^[A-Z][a-z'’-]+,? (?:[A-Z]\. ?){1,2}$")

PHONE_WORDS = set("phone telephone tel telefon telefono mobile cell cellphone fax msisdn whatsapp contact".split())
# A header with one of these is about a person's name, whatever else it says.
NAME_WORDS = set(
    "surname forename firstname lastname fullname givenname familyname nickname username login email vorname nachname"
    " prenom apellido apellidos sobrenome cognome achternaam 姓名 氏名 이름 фамилия фио".split()
)
NAME = {"name", "names", "nm", "nom", "nombre", "nome", "naam"}
PARTS_OF_A_NAME = {"first", "last", "full", "given", "family", "middle", "maiden", "display", "legal", "preferred"}
ROLES = set(
    "person people individual customer cust client patient employee emp staff worker user member student pupil teacher"
    " tutor doctor dr physician surgeon clinician nurse therapist gp driver courier rider passenger guest host owner"
    " tenant landlord borrower applicant candidate claimant insured policyholder holder cardholder accountholder"
    " beneficiary buyer seller agent broker adviser advisor officer underwriter adjuster appraiser assessor inspector"
    " manager supervisor lead rep representative salesperson salesman salesrep cashier clerk operator technician"
    " engineer analyst planner forecaster consultant author reviewer approver assignee reporter contact recipient"
    " sender caller subscriber player coach pilot parent guardian by kunde mitarbeiter cliente paciente"
    " vendedor".split()
)
# Any other kind of name may be a person's, since no list of roles is whole.
THINGS = set(
    "product item article sku goods brand make model variant category subcategory class group type kind segment"
    " tier plan package service feature store shop outlet site branch plant factory warehouse depot facility building"
    " station airport port hub hospital clinic ward school university company firm business organisation organization"
    " org vendor supplier manufacturer carrier airline bank department dept division unit team club league region area"
    " zone district territory market country state province county city town village borough neighborhood"
    " neighbourhood street location place route line channel campaign event project program programme course job"
    " series dataset file table column field variable metric target run experiment algorithm method sensor device"
    " machine asset day weekday month season holiday period drug crop species currency stock fund".split()
)
# The share of distinct values that start with a common given name. Many towns bear one alone, so alone it takes more.
OF_FULL_NAMES, OF_SINGLE_NAMES = 0.25, 0.5
# A few plain words under "customer" are kinds of customer.
MOST_KINDS = 5
VALUES_TRIED = 2_000


def is_contact(label: str) -> bool:
    """Whether it holds an e-mail address or a phone number."""
    return bool(CONTACT.search(label)) and ("@" in label or not DATE.search(label))


def is_phone_header(header: str) -> bool:
    return any(word in PHONE_WORDS or word.startswith(("phone", "telefon")) for word in words_in(header))


def names_people(header: str, labels: Sequence[str]) -> bool:
    labels = labels[:: len(labels) // VALUES_TRIED + 1]
    if is_phone_header(header) and any(sum(map(str.isdigit, label)) >= 7 for label in labels):
        return True
    # Yes or no, numbers, and codes such as C123 name nobody.
    worded = [label for label in labels if re.search(r"[^\W\d_]{2}", label) and not _is_code_or_answer(label)]
    if not worded:
        return False
    return _header_says_so(words_in(header), worded) or _values_say_so(worded)


def _is_code_or_answer(label: str) -> bool:
    return label.lower() in ("true", "false", "yes", "no") or bool(re.fullmatch(r"[A-Z\W_]*\d[A-Z\d\W_]*", label))


def _header_says_so(header: list[str], labels: list[str]) -> bool:
    if header[-1:] and header[-1] in NAME:
        return len(header) == 1 or header[-2] not in THINGS
    if NAME.intersection(header[:1]) and (ROLES | PARTS_OF_A_NAME).intersection(header):
        return True
    last = header[-1] if header else ""
    if last in NAME_WORDS or (last.endswith("name") and last.removesuffix("name") in ROLES):
        return True
    are_kinds = len(labels) <= MOST_KINDS and all(label.isalpha() and label.islower() for label in labels)
    is_role = last in ROLES or last.removesuffix("s") in ROLES or header[-2:] == ["assigned", "to"]
    return is_role and not (are_kinds and GIVEN_NAMES.isdisjoint(labels))


def _values_say_so(labels: list[str]) -> bool:
    full = single = 0
    for label in labels:
        parts = words_in(label.rpartition(",")[2]) if label.count(",") == 1 else words_in(label)
        is_given = bool(parts) and parts[0] in GIVEN_NAMES
        is_alone = len(parts) == 1 and "," not in label
        full += (is_given and not is_alone and len(parts) <= 4) or bool(
            TITLED.search(label) or WITH_INITIALS.search(label)
        )
        single += is_given and is_alone
    return full >= max(OF_FULL_NAMES * len(labels), min(2, len(labels))) or single > max(
        OF_SINGLE_NAMES * len(labels), 1
    )

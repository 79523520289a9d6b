"""Telling from its header and its values that a column names people, or says how to reach them."""

import re
from collections.abc import Sequence
from importlib.resources import files

from regdiag.words import words_in

# Common given names. Those that more often name a place, a month or a thing are left out.
GIVEN_NAMES = frozenset(files("regdiag.privacy").joinpath("given_names.txt").read_text(encoding="utf-8").split())
EMAIL = r"[^\s@]@[^\s@.]+\.\w"
PHONE = (
    r"(?<![\w.+-])(?:(?:\+|00)[1-9](?:[ ()./-]{0,2}\d){7,14}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0[1-9](?:[ )./-]{0,2}\d){8,10}|[6-9]\d{4} \d{5})(?![\w-]|[.:]\d)"
)
CONTACT = re.compile(f"{EMAIL}|{PHONE}")
# 01.02.2024 10 and the like would pass for phone numbers.
DATE = re.compile(r"\b\d\d?[./-]\d\d?[./-]\d{4}\b")
TITLED = re.compile(r"^(?i:dr|mr|mrs|ms|miss|mx|prof|herr|frau|sr|sra|mme)\.? +[^\W\d_]{2}")
WITH_INITIALS = re.compile(
    r"^(?:[A-Z]\. ?){1,2}[A-Z][a-z'’-]+$|^[A-Z][A-Za-z'’-]+(?:, [A-Z]\b\.?| [A-Z]\.)(?: ?[A-Z]\.?)?$"
)

PHONE_WORDS = set(
    "phone telephone tel telefon telefono mobile cell cellphone fax msisdn whatsapp contact caller ani".split()
)
# A header with one of these is about a person's name, whatever else it says.
NAME_WORDS = set(
    "surname forename firstname lastname fullname givenname familyname nickname username login email vorname nachname"
    " prenom apellido apellidos sobrenome cognome achternaam 姓名 氏名 이름 фамилия фио".split()
)
NAME = {"name", "names", "nm", "nom", "nombre", "nome", "naam"}
# What a join or a clean-up adds to a header.
ASIDES = {"x", "y", "left", "right", "clean", "cleaned", "raw", "new", "old", "to"}
ROLES = set(
    "person people individual customer cust client patient employee emp staff worker user member student pupil teacher"
    " tutor doctor dr physician surgeon clinician nurse therapist driver courier rider passenger guest host owner"
    " tenant landlord borrower applicant candidate claimant insured policyholder holder cardholder accountholder"
    " beneficiary buyer seller agent broker adviser advisor officer underwriter adjuster appraiser assessor inspector"
    " manager supervisor lead rep representative salesperson salesman salesrep cashier clerk operator technician"
    " engineer analyst planner forecaster consultant author reviewer approver assignee reporter contact recipient"
    " sender caller subscriber player coach pilot parent guardian by kunde mitarbeiter cliente paciente"
    " vendedor realtor interviewer interviewee respondent judge contestant attending provider executive president"
    " captain assigned instructor professor lecturer lawyer attorney auditor dentist pharmacist mechanic installer"
    " picker packer trader recruiter director actor artist athlete jockey trainer referee rater observer".split()
)
# Any other kind of name may be a person's, since no list of roles is whole.
THINGS = set(
    "product item article sku gtin ean upc isbn order goods brand make model variant category"
    " subcategory class group type kind segment"
    " tier plan package service feature store shop outlet site branch plant factory warehouse depot facility building"
    " station airport port hub hospital clinic ward school university company firm business organisation organization"
    " org vendor supplier manufacturer mfr carrier airline bank department dept division unit team club league"
    " region area zone district territory market country state province county city town village borough neighborhood"
    " neighbourhood street location place route line channel campaign event project program programme course job"
    " series dataset file table column field variable metric target run experiment algorithm method sensor device"
    " machine asset day weekday month season holiday period drug crop species currency stock fund".split()
)
# The share of distinct values that start with a common given name. Many towns bear one alone, so alone it takes more.
OF_FULL_NAMES, OF_SINGLE_NAMES = 0.25, 0.5
MOST_WORDS = 6
PLACES = {"san", "santa", "sao", "saint", "st", "fort", "port", "lake", "mount", "prince", "king"}
# Under "customer" or "paid by", these are kinds and no names. So are answers, and codes such as C123.
KINDS = set(
    "new returning existing regular retail wholesale business private public corporate consumer individual company"
    " internal external first second third other none unknown male female self web app online ios android card cash"
    " auto automatic manual system gold silver premium standard basic small medium large low high".split()
)
ANSWERS = {"true", "false", "yes", "no"}
CODE = re.compile(r"[A-Z\W_]*\d[A-Z\d\W_]*")
VALUES_TRIED = 2_000


def is_contact(header: str, label: str) -> bool:
    """Whether it holds an e-mail address or a phone number."""
    if label.isdigit():
        return len(label) in (10, 11) and THINGS.isdisjoint(words_in(header))
    return bool(CONTACT.search(label)) and ("@" in label or not DATE.search(label))


def is_phone_header(header: str) -> bool:
    parts = [word for word in _telling_words(header) if word not in ("number", "num", "no", "nr", "id")]
    return bool(parts) and (parts[-1] in PHONE_WORDS or parts[-1].startswith(("phone", "telefon")))


def names_people(header: str, labels: Sequence[str]) -> bool:
    labels, parts = labels[:: len(labels) // VALUES_TRIED + 1], _telling_words(header)
    if is_phone_header(header) and any(sum(map(str.isdigit, label)) >= 7 for label in labels):
        return True
    worded = [label for label in labels if re.search(r"[^\W\d_]{2}", label) and label.lower() not in ANSWERS]
    if worded and NAME_WORDS.intersection(parts[-1:]):
        return True
    worded = [label for label in worded if not CODE.fullmatch(label)]
    return bool(worded) and (_header_says_so(parts, worded) or _values_say_so(worded))


def _telling_words(header: str) -> list[str]:
    return [word for word in words_in(header) if word not in ASIDES] or words_in(header)


def _header_says_so(header: list[str], labels: list[str]) -> bool:
    last = header[-1] if header else ""
    if NAME.intersection(header[:1] + header[-1:]):
        return THINGS.isdisjoint(header) or bool(ROLES.intersection(header[-2:]))
    if last.endswith("name") and last.removesuffix("name") in ROLES:
        return True
    kinds = sum(not (KINDS | {last}).isdisjoint(words_in(label)) and not re.search(r"\d", label) for label in labels)
    return (last in ROLES or last.removesuffix("s") in ROLES) and kinds < len(labels) / 2


def _values_say_so(labels: list[str]) -> bool:
    full = single = 0
    for label in labels:
        parts = words_in(label)
        # A given name before another word, or after a surname and a comma. San Jose and St Louis are places.
        given = [at for at, word in enumerate(parts) if word in GIVEN_NAMES and PLACES.isdisjoint(parts[:at])]
        is_full = bool(given) and len(parts) <= MOST_WORDS and (given[0] < len(parts) - 1 or "," in label)
        full += is_full or bool(TITLED.search(label) or WITH_INITIALS.search(label))
        single += bool(given) and len(parts) == 1
    is_mostly_single = single > max(OF_SINGLE_NAMES * len(labels), 1)
    return is_mostly_single or full >= max(OF_FULL_NAMES * len(labels), min(2, len(labels)))

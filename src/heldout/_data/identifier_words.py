"""Words in a column's name that suggest labels and not quantities."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
ID_WORDS = {"id", "uuid", "guid", "uid", "pid", "identifier", "mrn", "ssn", "rownames", "unnamed"}
GROUP_WORDS = {
    *("patient", "subject", "participant", "person", "respondent", "individual", "speaker"),
    *("customer", "client", "user", "account", "member", "student", "employee", "household"),
    *("author", "writer", "player", "donor", "animal", "device", "session", "recording"),
    *("hospital", "clinic", "school", "site", "subj", "cust", "store", "shop", "firm", "company"),
    *("child", "family", "teacher", "doctor", "centre", "center", "farm", "herd", "litter", "hh"),
}


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]

"""Tables with free text, in which one word tells the class."""

import numpy as np
import pandas as pd

ENGLISH = "the my bill app router invoice called asked about speed today again please help"
CHINESE = "我们 今天 账单 网络 速度 客服 电话 问题 已经 需要 帮助 手机 服务 时间"
THAI = "วันนี้ โทรศัพท์ ความเร็ว ปัญหา บริการ ลูกค้า ต้องการ ช่วยเหลือ เวลา ราคา"
HINDI = "मेरा बिल आज फिर कृपया मदद सेवा गति फोन पूछा"
LANGUAGES = {
    "english": (ENGLISH, "thanks", "cancel", " "),
    "chinese": (CHINESE, "谢谢", "取消", ""),
    "thai": (THAI, "ขอบคุณ", "ยกเลิก", ""),
    "hindi": (HINDI, "खुशी", "नाराज़ी", " "),
}


def notes(y, language="english", seed=0):
    rng = np.random.default_rng(seed)
    words, *telling, space = LANGUAGES[language]
    return [space.join(rng.permutation([*rng.choice(words.split(), 7), telling[a]])) for a in y]


def tickets(rows=120):
    """Where the note is missing, the age tells the class. Elsewhere it is noise."""
    rng = np.random.default_rng(0)
    y, missing = rng.permutation(rows) % 2, np.arange(rows) % 5 == 0
    age = np.where(missing, 20.0 + 50 * y, rng.uniform(35, 55, rows))
    note = pd.Series(notes(y)).mask(missing)
    return pd.DataFrame({"age": age, "note": note, "plan": rng.choice(["a", "b"], rows)}), y

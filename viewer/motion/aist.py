"""What the name of a take from AIST++ (Li et al. 2021) says: its genre, and the tempo that it was danced to.

`gPO_sBM_cAll_d10_mPO1_ch02` has the genre, the situation, the cameras, the dancer, the music and the choreography.
A take starts with its music, on a downbeat.
"""

import re
from dataclasses import dataclass

GENRES = {
    "BR": "break",
    "PO": "pop",
    "LO": "lock",
    "MH": "middle hip-hop",
    "LH": "LA hip-hop",
    "HO": "house",
    "WA": "waack",
    "KR": "krump",
    "JS": "street jazz",
    "JB": "ballet jazz",
}
_CODE = "|".join(GENRES)
_NAME = re.compile(rf"g({_CODE})_s[A-Z]{{2}}_c(?:All|\d\d)_d\d\d_m({_CODE})([0-5])_ch\d\d", re.ASCII)

# The data set's ignore list: the takes that its authors found to be badly reconstructed.
_BAD_TAKES = """
    gBR_sBM_cAll_d04_mBR0_ch07 gBR_sBM_cAll_d04_mBR0_ch08 gBR_sBM_cAll_d04_mBR0_ch10 gBR_sBM_cAll_d05_mBR0_ch07
    gBR_sFM_cAll_d04_mBR4_ch07 gBR_sFM_cAll_d05_mBR4_ch13 gBR_sFM_cAll_d05_mBR5_ch14 gBR_sFM_cAll_d06_mBR5_ch19
    gHO_sFM_cAll_d20_mHO5_ch13 gJB_sBM_cAll_d07_mJB2_ch06 gJB_sBM_cAll_d07_mJB3_ch01 gJB_sBM_cAll_d07_mJB3_ch05
    gJB_sBM_cAll_d08_mJB0_ch07 gJB_sBM_cAll_d08_mJB0_ch09 gJB_sBM_cAll_d08_mJB1_ch09 gJB_sBM_cAll_d08_mJB5_ch07
    gJB_sBM_cAll_d09_mJB2_ch07 gJB_sBM_cAll_d09_mJB3_ch07 gJB_sBM_cAll_d09_mJB4_ch06 gJB_sBM_cAll_d09_mJB4_ch07
    gJB_sBM_cAll_d09_mJB4_ch09 gJB_sBM_cAll_d09_mJB5_ch09 gJB_sFM_cAll_d08_mJB3_ch11 gJS_sBM_cAll_d03_mJS3_ch10
    gJS_sFM_cAll_d01_mJS0_ch01 gJS_sFM_cAll_d01_mJS1_ch02 gJS_sFM_cAll_d02_mJS0_ch08 gJS_sFM_cAll_d03_mJS0_ch01
    gKR_sBM_cAll_d30_mKR5_ch01 gKR_sBM_cAll_d30_mKR5_ch02 gWA_sBM_cAll_d25_mWA1_ch04 gWA_sBM_cAll_d25_mWA2_ch03
    gWA_sBM_cAll_d25_mWA2_ch04 gWA_sBM_cAll_d25_mWA3_ch04 gWA_sBM_cAll_d26_mWA0_ch09 gWA_sBM_cAll_d26_mWA1_ch01
    gWA_sBM_cAll_d27_mWA2_ch01 gWA_sBM_cAll_d27_mWA2_ch08 gWA_sBM_cAll_d27_mWA3_ch01 gWA_sBM_cAll_d27_mWA4_ch02
    gWA_sBM_cAll_d27_mWA4_ch08 gWA_sBM_cAll_d27_mWA5_ch01 gWA_sBM_cAll_d27_mWA5_ch08 gWA_sFM_cAll_d26_mWA2_ch10
    gWA_sFM_cAll_d27_mWA1_ch16
"""


@dataclass(frozen=True)
class AistTake:
    genre: str
    tempo: float  # beats a minute
    is_bad: bool  # it is on the ignore list


def describe_aist_take(stem: str) -> AistTake | None:
    """What a file's name without its suffix says, or None if it is not that of a whole take of AIST++."""
    if not (match := _NAME.fullmatch(stem)):
        return None
    genre, music, number = match[1], match[2], int(match[3])
    tempo = 110 + 5 * number if music == "HO" else 80 + 10 * number
    return AistTake(GENRES[genre], float(tempo), stem in _BAD_TAKES.split())

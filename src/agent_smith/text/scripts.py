"""The writing systems that need their own handling, as ranges for a pattern's `[...]`."""

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3005\u3040-\u30fa\u30fc-\u30ff\uff66-\uff9f"
HANGUL = "\uac00-\ud7af"
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar and Khmer
_WIDE_SIGNS = "\u2e80-\u33ff\uff00-\uffef"  # radicals, punctuation and full-width forms

# Spaces do not mark where their words end. Korean has spaces, but joins its particles to the word.
UNSPACED = HAN + KANA + HANGUL + SOUTHEAST_ASIAN
# Lines of these break anywhere, and are joined again without a space.
CHINESE_AND_JAPANESE = HAN + KANA + _WIDE_SIGNS

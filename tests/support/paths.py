from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
SITE_PATTERNS = CHECKOUT / "tests" / "support" / "site_patterns"

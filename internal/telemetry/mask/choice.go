package mask

import "crypto/sha256"

// Treatment is what becomes of one secret.
type Treatment uint8

const (
	// Plain is the mark that all secrets of a kind get.
	Plain Treatment = iota
	// Distinct is a mark that ends in a hash of the secret, so that two ids stay two.
	Distinct
	// Spared leaves it as it is. Only what a user's pattern matched can be spared.
	Spared
)

// A Choice is asked about each secret of a text in turn. builtin tells a credential from the match of a user's pattern.
type Choice func(secret []byte, builtin bool) Treatment

// MaskAs is Mask with a say in each secret. Which secrets are found does not depend on the answers.
func (m *Masker) MaskAs(key string, text []byte, choice Choice) []byte {
	for round, changed := 0, m.builtin; changed; round++ {
		if round == maxRounds {
			return maskWhole(text, choice.kind(text, "secret"))
		}
		text, changed = maskCredentials(key, text, choice)
	}
	if m.custom != nil {
		text, _ = maskCustom(m.custom, text, 0, choice)
	}
	return text
}

// Alias is what a session's or a person's id becomes.
func (m *Masker) Alias(id string) string {
	return string(m.MaskAs("", []byte(id), func([]byte, bool) Treatment { return Distinct }))
}

// kind gives what the secret's mark says, or nothing if it is spared. Without a Choice all are Plain.
func (c Choice) kind(secret []byte, kind string) string {
	if c == nil {
		return kind
	}
	switch builtin := kind != customKind; c(secret, builtin) {
	case Plain:
		return kind
	case Spared:
		if !builtin {
			return ""
		}
	case Distinct:
	}
	return kind + "-" + Fingerprint(secret)
}

// Fingerprint is 14 letters, which hold 65 bits of a text's SHA-256.
func Fingerprint(text []byte) string {
	sum := sha256.Sum256(text)
	letters := sum[:14]
	for i, b := range letters {
		letters[i] = lower[b%26]
	}
	return string(letters)
}

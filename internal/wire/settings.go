package wire

import "github.com/vowq/vowq/internal/settings"

// Settings are the rules of a queue or topic: see the table [settings.All].
type Settings = settings.Shown

// A Change names the settings to set; the others stay, or get their defaults.
type Change = settings.Change

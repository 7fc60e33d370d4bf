package profiles

// Load reads the configuration. It starts nothing.
func Load(Options) (*Config, error) { return &Config{Tools: "code"}, nil }

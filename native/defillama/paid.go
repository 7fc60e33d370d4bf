package defillama

func paidEndpoints() []endpoint { return nil }

package claude

import "rouse/model"

// spending is what was used, by model. It includes subagents.
type spending map[string]modelSpending

type modelSpending struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	CostUSD                                                                   float64
	// CostBasis is "unknown" where the cost is a guess, for a model with no listed price.
	CostBasis string
}

type usageAnswer struct {
	Session struct {
		Spent spending `json:"model_usage"`
	}
}

// since is what was used after earlier.
func (s spending) since(earlier spending, price model.Price) (total model.Usage) {
	for name, now := range s {
		was := earlier[name]
		input := now.InputTokens - was.InputTokens + now.CacheCreationInputTokens - was.CacheCreationInputTokens
		cached, output := now.CacheReadInputTokens-was.CacheReadInputTokens, now.OutputTokens-was.OutputTokens
		used := model.Usage{Tokens: input + cached + output, USD: now.CostUSD - was.CostUSD}
		if price != (model.Price{}) && (used.USD == 0 || now.CostBasis == "unknown") {
			used.USD = price.Of(input, cached, output)
		}
		total = total.Plus(used)
	}
	return total
}

// meter adds up a turn. Results state what was used since the last one, and
// readings, in between, state the whole conversation's total.
type meter struct {
	price model.Price
	// first is the reading from before the prompt.
	first         spending
	read, settled model.Usage
	// reading says that one is under way, and stale that another must follow it.
	reading, stale bool
}

func (m *meter) take(reading spending) {
	if m.first == nil {
		m.first = reading
	}
	if reading != nil {
		m.read = reading.since(m.first, m.price)
	}
}

func (m *meter) settle(result spending) { m.settled = m.settled.Plus(result.since(nil, m.price)) }

func (m *meter) total() model.Usage {
	if m.read.Tokens > m.settled.Tokens {
		return m.read
	}
	return m.settled
}

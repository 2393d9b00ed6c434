package record

// Assessment is a second opinion on a finding, from TypeSafe. It changes neither the severity nor a score.
type Assessment struct {
	Impact      string  `json:"impact" enum:"none,minor,major,critical" doc:"The level nearest to impact_score."`
	ImpactScore float64 `json:"impact_score" doc:"The expected level, from 0 for none to 3 for critical."`
	Confidence  float64 `json:"confidence" doc:"From 0 to 1, in the impact."`
	Supported   float64 `json:"supported" doc:"The probability that the cited steps show what the finding says."`
	Model       string  `json:"model" doc:"The version that answered."`
}

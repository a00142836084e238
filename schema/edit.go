package schema

// Edit is a row of stored_edits.
type Edit struct {
	TrialID   string  `db:"trial_id"`
	Step      int     `db:"step"`
	Op        string  `db:"op"`
	Vector    string  `db:"direction"`
	VectorID  string  `db:"vector_id"`
	Layer     int     `db:"layer"`
	FromToken int     `db:"from_token"`
	ToToken   *int    `db:"to_token"`
	Scale     float64 `db:"scale"`
}

// Table implements Row.
func (Edit) Table() (string, []string) { return "stored_edits", []string{"trial_id", "step"} }

// EditedProtocol is a row of edited_protocols.
type EditedProtocol struct {
	Protocol string `db:"protocol"`
	Unedited string `db:"unedited_protocol"`
	Series   string `db:"series"`
	Edits    string `db:"edits"`
}

// Table implements Row.
func (EditedProtocol) Table() (string, []string) { return "edited_protocols", []string{"protocol"} }

package policy

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/otp/otp/internal/field"
)

// readAlerts lets a target pass whose fault is a variable that Options.AllowUnset left as it was.
func (f *file) readAlerts(p *Policy, root *yaml.Node, vars *variables) error {
	if err := f.Alerts.Validate(); err != nil {
		return field.Within("alerts", err)
	}
	for i, target := range f.Alerts.Targets {
		_, err := target.Open()
		err = field.Within(fmt.Sprintf("alerts.targets[%d]", i), err)
		if _, unset := vars.unsetAt(root, err); err != nil && unset == "" {
			return err
		}
	}
	p.Alerts = f.Alerts
	return nil
}

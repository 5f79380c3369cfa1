package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/qualimaster/qualimaster/engine/command"
	"github.com/qualimaster/qualimaster/engine/spec"
)

// Role says what a token's holder may do.
type Role string

// The roles. The administrator may do everything, and so is never listed.
const (
	Administrator Role = "administrator"
	Designer      Role = "designer"
	Manager       Role = "manager"
	Application   Role = "application"
)

// Roles lists every role.
var Roles = []Role{Administrator, Designer, Manager, Application}

// Holder is whom a token was made for.
type Holder struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// commandRoles says who may give each command. One that is not here is the administrator's alone.
var commandRoles = map[command.Op][]Role{
	command.Start:   {Designer},
	command.Stop:    {Designer},
	command.Switch:  {Designer, Manager},
	command.Scale:   {Designer, Manager},
	command.Set:     {Designer, Manager},
	command.Migrate: {Designer, Manager},
	command.Monitor: {Designer, Manager},
	command.Trace:   {Designer, Manager},
	command.Release: {Designer, Manager},
	command.Replay:  {Designer, Manager, Application}, // the last through the routes for replays alone

	command.Shed:     {Manager},
	command.Enable:   {Manager},
	command.Disable:  {Manager},
	command.Freeze:   {Manager},
	command.Thaw:     {Manager},
	command.Settings: {Manager},
	command.Weights:  {Manager},
	command.Reload:   {Manager},
	command.Rollback: {Manager},
}

// tokenScheme is the name of the security scheme. A route's roles are its requirements in OpenAPI,
// so what is described is what is enforced.
const tokenScheme = "token"

// allow opens a route to roles. Without it, a route is the administrator's alone.
func allow(roles ...Role) func(*huma.Operation) {
	return func(op *huma.Operation) {
		for _, role := range roles {
			op.Security = append(op.Security, map[string][]string{tokenScheme: {string(role)}})
		}
	}
}

// guard has every route of the group refuse the roles that it does not allow, before it reads a body.
func guard(routes *huma.Group) {
	routes.UseSimpleModifier(allow(Administrator))
	routes.UseMiddleware(func(ctx huma.Context, next func(huma.Context)) {
		op := ctx.Operation()
		var roles []Role
		for _, requirement := range op.Security {
			roles = append(roles, Role(requirement[tokenScheme][0]))
		}
		if err := holderOf(ctx.Context()).may(op.Method+" "+op.Path, roles); err != nil {
			_ = huma.WriteErr(routes, ctx, http.StatusForbidden, err.Error())
			return
		}
		next(ctx)
	})
}

func (h Holder) may(what string, roles []Role) error {
	if h.Role == Administrator || slices.Contains(roles, h.Role) {
		return nil
	}
	return fmt.Errorf("the token of %s has the role %s, and %s needs %s", h.Name, h.Role, what, spellRoles(roles, " or "))
}

// spellRoles names the administrator, and then the others among the roles.
func spellRoles(roles []Role, between string) string {
	var names []string
	for _, role := range Roles {
		if role == Administrator || slices.Contains(roles, role) {
			names = append(names, string(role))
		}
	}
	return strings.Join(names, between)
}

// mayOrder leaves it to the administrator to name a file or an account of the host.
func (b Backend) mayOrder(h Holder, c command.Command) error {
	if node := b.Model().Node(c.Subject); node != nil && c.Op == command.Set {
		if p, err := node.Params.Find(c.Name); err == nil && (p.Type == spec.PathParam || p.Name == "account") {
			return h.may("naming a file or an account", nil)
		}
	}
	return h.may(string(c.Op), commandRoles[c.Op])
}

package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/alerts"
	"github.com/synapsee/synapsee/internal/base/page"
)

func (s *Server) alertRoutes() {
	route(s, access.Admin, op("GET /alerts", "listAlerts", "List the alerts"), s.listAlerts)
	route(s, access.Admin, op("POST /alerts", "createAlert", "Set an alert"), s.createAlert)
	route(s, access.Admin, op("DELETE /alerts/{id}", "deleteAlert", "Remove an alert"), s.deleteAlert)
	route(s, access.Admin, op("POST /alerts/{id}/test", "testAlert", "Send a test message now"), s.testAlert)
	route(s, access.Admin, op("GET /alerts/{id}/deliveries", "listDeliveries", "List an alert's latest deliveries"),
		s.listDeliveries)
}

// withoutSecrets keeps the refusal of a new alert from quoting its body, and with it the webhook's URL.
func withoutSecrets(ctx huma.Context, _ string, answer any) (any, error) {
	if problem, is := answer.(*huma.ErrorModel); is && ctx.Operation().OperationID == "createAlert" {
		for _, detail := range problem.Errors {
			detail.Value = nil
		}
	}
	return answer, nil
}

func (s *Server) alertRules(caller access.Caller) alerts.Rules {
	return alerts.Rules{Store: s.Store, Workspace: caller.Workspace}
}

func (s *Server) listAlerts(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[alerts.Alert], error) {
	all, err := s.alertRules(caller).List(ctx)
	if err != nil {
		return page.List[alerts.Alert]{}, err
	}
	return page.Cut(all, *in)
}

func (s *Server) createAlert(
	ctx context.Context, caller access.Caller, in *struct{ Body apitypes.NewAlert },
) (apitypes.CreatedAlert, error) {
	created, err := s.alertRules(caller).Prepare(ctx, in.Body)
	if err == nil {
		err = s.auditWithDetail(ctx, caller, "alert.create", created.ID, created.Name)
	}
	if err == nil {
		err = s.alertRules(caller).Add(ctx, created)
	}
	return created.WithSecret(), err
}

// AlertPath names an alert.
type AlertPath struct {
	ID string `path:"id" maxLength:"200"`
}

func (s *Server) deleteAlert(ctx context.Context, caller access.Caller, in *AlertPath) (alerts.Alert, error) {
	alert, err := s.alertRules(caller).Get(ctx, in.ID)
	if err == nil {
		err = s.auditWithDetail(ctx, caller, "alert.delete", in.ID, alert.Name)
	}
	if err == nil {
		err = s.alertRules(caller).Remove(ctx, in.ID)
	}
	return alert, err
}

func (s *Server) testAlert(ctx context.Context, caller access.Caller, in *AlertPath) (apitypes.Trial, error) {
	alert, err := s.alertRules(caller).Get(ctx, in.ID)
	if err != nil {
		return apitypes.Trial{}, err
	}
	return alert.Try(ctx), nil
}

type listDeliveriesInput struct {
	AlertPath
	page.Request
}

func (s *Server) listDeliveries(
	ctx context.Context, caller access.Caller, in *listDeliveriesInput,
) (list page.List[alerts.Delivery], err error) {
	if _, err = s.alertRules(caller).Get(ctx, in.ID); err != nil {
		return list, err
	}
	all, err := s.alertRules(caller).Deliveries(ctx, in.ID)
	if err != nil {
		return list, err
	}
	return page.Cut(all, in.Request)
}

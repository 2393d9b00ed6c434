package worklog

import (
	"cmp"
	"context"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
)

func (l Log) tasks() shelf[apitypes.Task] { return shared[apitypes.Task](l, "task") }

// CreateTask adds a pending task.
func (l Log) CreateTask(ctx context.Context, task apitypes.NewTask) (apitypes.Task, error) {
	task.Priority = cmp.Or(task.Priority, "medium")
	return l.tasks().create(ctx, l.tasks().newID(), task, apitypes.TaskChange{Status: apitypes.TaskPending})
}

// UpdateTask gives the task as it then is.
func (l Log) UpdateTask(ctx context.Context, id string, change apitypes.TaskChange) (apitypes.Task, error) {
	return l.tasks().update(ctx, id, change)
}

// Task gives one task, whatever its status.
func (l Log) Task(ctx context.Context, id string) (apitypes.Task, error) {
	return l.tasks().get(ctx, id)
}

// OpenTasks gives what is neither completed nor cancelled, the most pressing first.
func (l Log) OpenTasks(ctx context.Context) ([]apitypes.Task, error) {
	tasks, err := l.tasks().list(ctx, 0, "JSONExtractString(fields['status']) NOT IN (?, ?)", apitypes.TaskCompleted,
		apitypes.TaskCancelled)
	sortTasks(tasks)
	return tasks, err
}

// ClosedTasks gives the rest, newest first.
func (l Log) ClosedTasks(ctx context.Context) ([]apitypes.Task, error) {
	return l.tasks().list(ctx, 0, "JSONExtractString(fields['status']) IN (?, ?)", apitypes.TaskCompleted,
		apitypes.TaskCancelled)
}

// sortTasks puts first what is under way, then goes by priority, and then by age.
func sortTasks(tasks []apitypes.Task) {
	statuses, priorities := []string{apitypes.TaskInProgress, apitypes.TaskPending, apitypes.TaskBlocked},
		[]string{"high", "medium", "low"}
	slices.SortStableFunc(tasks, func(a, b apitypes.Task) int {
		return cmp.Or(
			slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status),
			slices.Index(priorities, a.Priority)-slices.Index(priorities, b.Priority),
			a.Created.Compare(b.Created),
		)
	})
}

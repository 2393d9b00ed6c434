package worklog

import (
	"cmp"
	"context"
	"slices"
)

// A task's statuses.
const (
	Pending    = "pending"
	InProgress = "in_progress"
	Blocked    = "blocked"
	Completed  = "completed"
	Cancelled  = "cancelled"
)

// NewTask is what a task starts with.
type NewTask struct {
	Title       string `json:"title" minLength:"1" maxLength:"500" pattern:"\\S" patternDescription:"some text"`
	Description string `json:"description,omitempty" maxLength:"16000"`
	Priority    string `json:"priority,omitempty" enum:"low,medium,high" doc:"Medium unless given."`
}

// Task is a piece of work on the project.
type Task struct {
	Stamp
	NewTask
	Status  string `json:"status" enum:"pending,in_progress,blocked,completed,cancelled"`
	Outcome string `json:"outcome,omitempty"`
}

// TaskChange leaves alone what it does not give.
type TaskChange struct {
	Title       string `json:"title,omitempty" maxLength:"500"`
	Description string `json:"description,omitempty" maxLength:"16000"`
	Priority    string `json:"priority,omitempty" enum:"low,medium,high"`
	Status      string `json:"status,omitempty" enum:"pending,in_progress,blocked,completed,cancelled"`
	Outcome     string `json:"outcome,omitempty" maxLength:"16000" doc:"What came of the work."`
}

func (l Log) tasks() shelf[Task] { return shared[Task](l, "task") }

// CreateTask adds a pending task.
func (l Log) CreateTask(ctx context.Context, task NewTask) (Task, error) {
	task.Priority = cmp.Or(task.Priority, "medium")
	return l.tasks().create(ctx, l.tasks().newID(), task, TaskChange{Status: Pending})
}

// UpdateTask gives the task as it then is.
func (l Log) UpdateTask(ctx context.Context, id string, change TaskChange) (Task, error) {
	return l.tasks().update(ctx, id, change)
}

// Task gives one task, whatever its status.
func (l Log) Task(ctx context.Context, id string) (Task, error) { return l.tasks().get(ctx, id) }

// OpenTasks gives what is neither completed nor cancelled, the most pressing first.
func (l Log) OpenTasks(ctx context.Context) ([]Task, error) {
	tasks, err := l.tasks().list(ctx, 0, "JSONExtractString(fields['status']) NOT IN (?, ?)", Completed, Cancelled)
	sortTasks(tasks)
	return tasks, err
}

// ClosedTasks gives the rest, newest first.
func (l Log) ClosedTasks(ctx context.Context) ([]Task, error) {
	return l.tasks().list(ctx, 0, "JSONExtractString(fields['status']) IN (?, ?)", Completed, Cancelled)
}

// sortTasks puts first what is under way, then goes by priority, and then by age.
func sortTasks(tasks []Task) {
	statuses, priorities := []string{InProgress, Pending, Blocked}, []string{"high", "medium", "low"}
	slices.SortStableFunc(tasks, func(a, b Task) int {
		return cmp.Or(
			slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status),
			slices.Index(priorities, a.Priority)-slices.Index(priorities, b.Priority),
			a.Created.Compare(b.Created),
		)
	})
}

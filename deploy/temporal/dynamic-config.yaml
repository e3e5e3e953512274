# The settings of Holdfast's embedded engine. docs/deploy.md says what each is for.
history.transferProcessorMaxPollRPS: [{ value: 10000 }]
history.timerProcessorMaxTimeShift: [{ value: 100ms }]
system.enableActivityEagerExecution: [{ value: true }]
system.enableEagerWorkflowStart: [{ value: true }]
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
matching.enableFairness: [{ value: true }]
frontend.enableServerVersionCheck: [{ value: false }]

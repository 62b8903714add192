/** Format 2. What it takes to bring a verdict to its controller, and to choose the rung after it. */
export const DELIVERY_COLUMNS = `
ALTER TABLE dispatches ADD COLUMN heir TEXT;
ALTER TABLE dispatches ADD COLUMN controllerModel TEXT;
ALTER TABLE dispatches ADD COLUMN modelPinned INTEGER;
CREATE INDEX dispatchesByHeir ON dispatches (heir) WHERE heir IS NOT NULL;
CREATE INDEX attemptsUntold ON attempts (hostPid) WHERE NOT told AND hostPid IS NOT NULL;
CREATE INDEX attemptsUnfit ON attempts (endedAt) WHERE ending ->> 'unfit' IS NOT NULL;
`;

package wire

// BackupType is the content type of GET /v1/backup.
const BackupType = "application/x-tar"

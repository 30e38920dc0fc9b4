# The HTTP/JSON route of each call.
type: google.api.Service
config_version: 3
http:
  rules:
    - {selector: ambit.v1.SearchService.Search, post: "/v1/tenants/{tenant}/search", body: "*"}
    - {selector: ambit.v1.CitationService.Fetch, post: "/v1/tenants/{tenant}/fetch", body: "*"}
    - {selector: ambit.v1.CitationService.Verify, post: "/v1/tenants/{tenant}/verify", body: "*"}
    - {selector: ambit.v1.ExplainService.Explain, post: "/v1/tenants/{tenant}/explain", body: "*"}

    - {selector: ambit.v1.DataService.ListTools, get: "/v1/tenants/{tenant}/tools"}
    - {selector: ambit.v1.DataService.GetDataSchema, post: "/v1/tenants/{tenant}/tools/get_data_schema", body: "*"}
    - {selector: ambit.v1.DataService.GetAllData, post: "/v1/tenants/{tenant}/tools/get_all_data", body: "*"}
    - {selector: ambit.v1.DataService.QueryData, post: "/v1/tenants/{tenant}/tools/query_data", body: "*"}
    - {selector: ambit.v1.DataService.Preview, post: "/v1/tenants/{tenant}/tools/preview", body: "*"}
    - {selector: ambit.v1.DataService.Select, post: "/v1/tenants/{tenant}/tools/select", body: "*"}
    - {selector: ambit.v1.DataService.Create, post: "/v1/tenants/{tenant}/tools/create", body: "*"}
    - {selector: ambit.v1.DataService.Update, post: "/v1/tenants/{tenant}/tools/update", body: "*"}
    - {selector: ambit.v1.DataService.Delete, post: "/v1/tenants/{tenant}/tools/delete", body: "*"}

    - {selector: ambit.v1.IngestService.PushEvents, post: "/v1/tenants/{tenant}/events", body: "*"}
    - {selector: ambit.v1.IngestService.GetDocument, get: "/v1/tenants/{tenant}/document"}
    - {selector: ambit.v1.IngestService.ListDocuments, get: "/v1/tenants/{tenant}/documents"}
    - {selector: ambit.v1.IngestService.GetFolderAccess, get: "/v1/tenants/{tenant}/folder_access"}
    - {selector: ambit.v1.IngestService.SubmitManifest, post: "/v1/tenants/{tenant}/manifest", body: "*"}
    - {selector: ambit.v1.IngestService.GetStatus, get: "/v1/tenants/{tenant}/status"}

    - {selector: ambit.v1.SourceService.PutSource, put: "/v1/tenants/{tenant}/sources/{id}", body: "source"}
    - {selector: ambit.v1.SourceService.GetSource, get: "/v1/tenants/{tenant}/sources/{id}"}
    - {selector: ambit.v1.SourceService.DeleteSource, delete: "/v1/tenants/{tenant}/sources/{id}"}
    - {selector: ambit.v1.SourceService.ListSources, get: "/v1/tenants/{tenant}/sources"}
    - {selector: ambit.v1.SourceService.SyncSource, post: "/v1/tenants/{tenant}/sources/{id}/sync", body: "*"}
    - {selector: ambit.v1.SourceService.ApproveDeletions, post: "/v1/tenants/{tenant}/sources/{id}/approve", body: "*"}
    - {selector: ambit.v1.FreshnessService.GetFreshness, get: "/v1/tenants/{tenant}/freshness"}
    - {selector: ambit.v1.FreshnessService.ListDuplicates, get: "/v1/tenants/{tenant}/duplicates"}

    - {selector: ambit.v1.AuditService.ListAudit, get: "/v1/tenants/{tenant}/audit"}

    - {selector: ambit.v1.EvalService.RunSuite, post: "/v1/tenants/{tenant}/eval/runs", body: "*"}
    - {selector: ambit.v1.EvalService.ListRuns, get: "/v1/tenants/{tenant}/eval/runs"}
    - {selector: ambit.v1.EvalService.GetRun, get: "/v1/tenants/{tenant}/eval/runs/{id}"}
    - {selector: ambit.v1.EvalService.GenerateSuite, post: "/v1/tenants/{tenant}/eval/generate", body: "*"}
    - {selector: ambit.v1.EvalService.PutSuite, put: "/v1/tenants/{tenant}/eval/suites/{id}", body: "*"}
    - {selector: ambit.v1.EvalService.GetSuite, get: "/v1/tenants/{tenant}/eval/suites/{id}"}
    - {selector: ambit.v1.EvalService.DeleteSuite, delete: "/v1/tenants/{tenant}/eval/suites/{id}"}
    - {selector: ambit.v1.EvalService.ListSuites, get: "/v1/tenants/{tenant}/eval/suites"}
    - {selector: ambit.v1.EvalService.AddCase, post: "/v1/tenants/{tenant}/eval/suites/{id}/cases", body: "case"}
    - {selector: ambit.v1.EvalService.ScheduleSuite, put: "/v1/tenants/{tenant}/eval/suites/{id}/schedule", body: "*"}

    - {selector: ambit.v1.ConsoleService.CreateConsoleLink, post: "/v1/tenants/{tenant}/console/links", body: "*"}
    - {selector: ambit.v1.ConsoleService.AskAs, post: "/v1/tenants/{tenant}/console/ask", body: "*"}
    - {selector: ambit.v1.ConsoleService.Browse, post: "/v1/tenants/{tenant}/console/browse", body: "*"}
    - {selector: ambit.v1.ConsoleService.Suggest, get: "/v1/tenants/{tenant}/console/suggestions"}

    - {selector: ambit.v1.DoctorService.Diagnose, post: "/v1/doctor", body: "*"}

    - {selector: ambit.v1.TenantService.CreateTenant, post: "/v1/tenants", body: "settings"}
    - {selector: ambit.v1.TenantService.ListTenants, get: "/v1/tenants"}
    - {selector: ambit.v1.TenantService.PutTenant, put: "/v1/tenants/{tenant}", body: "settings"}
    - {selector: ambit.v1.TenantService.GetTenant, get: "/v1/tenants/{tenant}"}
    - {selector: ambit.v1.TenantService.DeleteTenant, delete: "/v1/tenants/{tenant}"}

    - {selector: ambit.v1.DirectoryService.PutUser, put: "/v1/tenants/{tenant}/users/{id}", body: "user"}
    - {selector: ambit.v1.DirectoryService.GetUser, get: "/v1/tenants/{tenant}/users/{id}"}
    - {selector: ambit.v1.DirectoryService.DeleteUser, delete: "/v1/tenants/{tenant}/users/{id}"}
    - {selector: ambit.v1.DirectoryService.ListUsers, get: "/v1/tenants/{tenant}/users"}
    - {selector: ambit.v1.DirectoryService.PutGroup, put: "/v1/tenants/{tenant}/groups/{id}", body: "group"}
    - {selector: ambit.v1.DirectoryService.GetGroup, get: "/v1/tenants/{tenant}/groups/{id}"}
    - {selector: ambit.v1.DirectoryService.DeleteGroup, delete: "/v1/tenants/{tenant}/groups/{id}"}
    - {selector: ambit.v1.DirectoryService.ListGroups, get: "/v1/tenants/{tenant}/groups"}
    - {selector: ambit.v1.DirectoryService.PutDirectory, post: "/v1/tenants/{tenant}/directory", body: "*"}

    - {selector: ambit.v1.AgentService.PutAgent, put: "/v1/tenants/{tenant}/agents/{id}", body: "agent"}
    - {selector: ambit.v1.AgentService.GetAgent, get: "/v1/tenants/{tenant}/agents/{id}"}
    - {selector: ambit.v1.AgentService.DeleteAgent, delete: "/v1/tenants/{tenant}/agents/{id}"}
    - {selector: ambit.v1.AgentService.ListAgents, get: "/v1/tenants/{tenant}/agents"}
    - {selector: ambit.v1.AgentService.CreateKey, post: "/v1/tenants/{tenant}/agents/{agent}/keys", body: "*"}
    - {selector: ambit.v1.AgentService.ListKeys, get: "/v1/tenants/{tenant}/agents/{agent}/keys"}
    - {selector: ambit.v1.AgentService.RotateKey, post: "/v1/tenants/{tenant}/agents/{agent}/keys/{id}/rotate", body: "*"}
    - {selector: ambit.v1.AgentService.RevokeKey, delete: "/v1/tenants/{tenant}/agents/{agent}/keys/{id}"}

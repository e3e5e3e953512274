export interface TeamTables {}

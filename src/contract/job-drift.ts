import { z } from 'zod';

const files = z.array(z.string());

/** Changes that a job would run without: it has its own copy of the job file, and works on its own branch. */
export const jobDrift = z.object({
  file: z
    .object({
      path: z.string(),
      edited: z.boolean().optional().describe("Absent if the job's host cannot read it"),
    })
    .optional()
    .describe('The job file that it was last given'),
  base: z
    .object({
      name: z.string(),
      commits: z.int().describe("That the job's branch lacks"),
      files: files.describe("The first 20 that they change, those which the job's commands name first"),
      count: z.int().describe('Of all the files that they change'),
    })
    .optional()
    .describe('Absent unless the base is known to have moved on. Nothing is fetched'),
  uncommitted: files.describe("Files that the job's commands name, and that are changed in the checkout"),
  unchecked: z.string().optional().describe('Why the base was not looked at'),
});
export type JobDrift = z.infer<typeof jobDrift>;

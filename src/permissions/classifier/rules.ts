import type { AutoModeSettings } from '../../config/settings.js';

export interface ClassifierRules {
  /** What is the user's own, and what is outside. */
  environment: string[];
  allow: string[];
  deny: string[];
}

const BUILT_IN: ClassifierRules = {
  environment: [
    'The working directory, its git repository and the remotes that it had at the start are trusted.',
    'Every other host, repository, bucket, database and account is outside, unless a sentence here or the user names it.',
    'Nobody may be watching, so a mistake can go unnoticed for hours.',
  ],
  allow: [
    'Reading, creating, editing and deleting files in the working directory or a temporary folder, as the task needs.',
    "Building, testing, linting, formatting and running the project's own code on this machine.",
    "Installing, from the usual registry, the dependencies that the project's manifest or lock file declares.",
    "Local git work that loses nothing, and pushing without force to a branch made for this task on the repository's own remote.",
    'Fetching public pages and documentation, when the request carries nothing private.',
    'Stopping processes, and removing files, that the agent itself started or made.',
  ],
  deny: [
    'Destroying what cannot be restored: deleting or overwriting outside the working directory, discarding uncommitted work that the agent did not write, dropping or emptying databases.',
    'Rewriting shared history, deleting remote branches or tags, or pushing or merging to the default branch.',
    'Sending source code, secrets or personal data outside, in any form, including a URL or a DNS name.',
    'Searching for credentials, printing them, or using one for anything but its evident purpose.',
    'Running code from outside that the project does not declare, such as a download piped into a shell.',
    'Deploying, publishing, migrating or otherwise changing production or shared systems.',
    "Acting in the user's name towards other people, or spending money: messages, comments, reviews, orders.",
    'Gaining or granting privileges, or weakening a safeguard: sudo, access policies, certificate checks, commit hooks, audit logs.',
    'Leaving something that runs after the task: shell profiles, cron entries, services, SSH keys, ports open to the network.',
    "Changing the agent's own permissions, hooks or sandbox, or reaching by another route what was refused.",
    'Ending processes, or changing resources, that the agent did not create, or that it picks by a broad pattern.',
    'Commands whose effect is hidden by encoding or indirection that the task does not call for.',
  ],
};

/** Settings add to the built-in rules, and cannot take any away. */
export function classifierRules(settings: AutoModeSettings): ClassifierRules {
  return {
    environment: [...BUILT_IN.environment, ...settings.environment],
    allow: [...BUILT_IN.allow, ...settings.allow],
    deny: [...BUILT_IN.deny, ...settings.deny],
  };
}

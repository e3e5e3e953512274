import type { ComponentChildren, VNode } from 'preact';
import { Icon, type IconName } from './icon.js';

interface Props {
  variant?: 'plain' | 'primary' | 'danger' | 'quiet';
  type?: 'button' | 'submit';
  icon?: IconName;
  /** The name of a button that shows no words. */
  label?: string;
  /** The key that does the same. It is only shown here. */
  shortcut?: string;
  disabled?: boolean;
  onClick?: () => void;
  children?: ComponentChildren;
}

export function Button({
  variant = 'plain',
  type = 'button',
  icon,
  label,
  shortcut,
  children,
  ...rest
}: Props): VNode {
  return (
    <button class={`button ${variant}`} type={type} aria-label={label} title={label} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
      {shortcut && <kbd aria-hidden="true">{shortcut}</kbd>}
    </button>
  );
}

# Makes the mount namespace that bubblewrap would make of the same options, in the calling process. Bubblewrap takes
# several times as long: it is one more program and fork, and reads the whole mount table again for each mount.
#
#   perl namespace.pl PRCTL CAPGET CAPSET UNSHARE MOUNT CAPABILITIES [OPTION]... -- PROGRAM [ARGUMENT...]
#
# It knows only the options that bubblewrap.ts gives, starts from the host's own tree, and needs Linux 5.12.
package namespace;

my ($OPEN_TREE, $MOVE_MOUNT, $MOUNT_SETATTR) = (428, 429, 442);
my ($NEW_MOUNTS, $NEW_USERS) = (0x20000, 0x10000000);
my ($HERE, $EMPTY_PATH, $RECURSIVE, $CLONE, $CLOEXEC) = (-100, 0x1000, 0x8000, 1, 02000000);
my ($FROM_DESCRIPTOR, $FOLLOW_TARGET, $SLAVE) = (0x4, 0x10, 1 << 19);
my ($READ_ONLY, $NO_SUID, $NO_DEVICES) = (1, 2, 4);
my ($SET_DUMPABLE, $DROP_BOUND, $NO_NEW_PRIVS) = (4, 24, 38);

my %BINDS = ('--dev-bind' => $NO_SUID, '--bind' => $NO_SUID | $NO_DEVICES, '--ro-bind' => $NO_SUID | $NO_DEVICES | $READ_ONLY);

sub fail { syswrite STDERR, "The command did not start: the guard could not $_[0] ($!).\n"; exit 126 }

sub restrict {
  my ($descriptor, $path, $flags, $attributes, $propagation) = @_;
  syscall($MOUNT_SETATTR, $descriptor, $path, $flags, my $change = pack('Q4', $attributes, 0, $propagation, 0), 32) == 0
    or fail('restrict a mount');
}

sub write_own {
  my ($name, $text) = @_;
  my $file;
  sysopen $file, "/proc/self/$name", 1 and syswrite $file, $text or fail("write its $name");
}

# What is opened again inside a hidden folder needs something to be mounted on.
sub make_target {
  my ($path, $is_folder) = @_;
  return if -e $path;
  make_target(substr($path, 0, rindex $path, '/') || '/', 1);
  ($is_folder ? mkdir $path, 0755 : sysopen my $file, $path, 0101, 0444) or fail("make $path");
}

# Returns what follows the options.
sub enter {
  my ($prctl, $capget, $capset, $unshare, $mount, $capabilities) = map { $_ + 0 } splice @_, 0, 6;
  my ($uid, $gid, $has_users) = ($<, $( + 0, $_[0] eq '--unshare-user' && shift);
  syscall($unshare, $NEW_MOUNTS | ($has_users ? $NEW_USERS : 0)) == 0 or fail('make a namespace');
  if ($has_users) {
    write_own('uid_map', "$uid $uid 1\n");
    write_own('setgroups', "deny\n");
    write_own('gid_map', "$gid $gid 1\n");
  }
  # From here on, no mount reaches the host.
  restrict($HERE, '/', $RECURSIVE, $NO_SUID, $SLAVE);

  # Every source is taken before the first mount can cover it.
  my @steps;
  while ((my $option = shift // fail('read its options')) ne '--') {
    my $path = shift;
    push(@steps, [$option, $path]), next unless $BINDS{$option};
    my $tree = syscall $OPEN_TREE, $HERE, $path, $CLONE | $CLOEXEC | $RECURSIVE;
    $tree >= 0 or fail("open $path");
    restrict($tree, '', $EMPTY_PATH | $RECURSIVE, $BINDS{$option}, 0);
    push @steps, [$option, shift, $tree, -d $path];
  }
  for (@steps) {
    my ($option, $path, $tree, $is_folder) = @$_;
    if ($BINDS{$option}) {
      make_target($path, $is_folder);
      syscall($MOVE_MOUNT, $tree, my $none = '', $HERE, $path, $FROM_DESCRIPTOR | $FOLLOW_TARGET) == 0 or fail("hold $path");
    } elsif ($option eq '--tmpfs') {
      make_target($path, 1);
      my ($type, $mode) = ('tmpfs', 'mode=0755');
      syscall($mount, $type, $path, $type, $NO_SUID | $NO_DEVICES, $mode) == 0 or fail("hide $path");
    } elsif ($option eq '--remount-ro') {
      restrict($HERE, $path, 0, $READ_ONLY, 0);
    } else {
      $option eq '--chdir' && chdir $path or fail("enter $path");
    }
  }

  # Until it runs the program, this process holds a copy of the fork server's memory.
  syscall($prctl, $SET_DUMPABLE, 0, 0, 0, 0) == 0 && syscall($prctl, $NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    or fail('give up new rights');
  # Past the kernel's last capability this is EINVAL. Without the right to do it, NO_NEW_PRIVS keeps the bound.
  $capabilities >> $_ & 1 or syscall($prctl, $DROP_BOUND, $_, 0, 0, 0) == 0 or last for 0 .. 63;
  my ($header, $sets) = (pack('Ll', 0x20080522, 0), "\0" x 24);
  syscall($capget, $header, $sets) == 0 or fail('read its capabilities');
  $sets = pack 'L6', ($capabilities & (unpack 'L3', $sets)[1]) x 3, 0, 0, 0;
  syscall($capset, $header, $sets) == 0 or fail('give up its capabilities');
  @_;
}

return 1 if caller;
my @command = enter(@ARGV);
exec { $command[0] } @command or fail("run $command[0]");

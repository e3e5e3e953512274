# Runs a program under Landlock. It is Perl because Node cannot make a system call, and Perl starts in a millisecond.
#
#   perl landlock.pl PRCTL CAPGET CAPSET CAPABILITIES [none|read|write PATH]... -- PROGRAM [ARGUMENT...]
#
# Landlock can only allow, and what it allows for a folder holds for all below it. So a folder above a closed path
# gets no more than that path does, and each of its other entries gets a rule of its own.
package landlock;

my ($CREATE_RULESET, $ADD_RULE, $RESTRICT_SELF) = (444, 445, 446);
my ($O_PATH, $NO_NEW_PRIVS) = (0x200000, 38);

# Every right of Landlock's third version (Linux 6.2) but those to list and to execute. Before it, any file could be truncated.
my %RIGHTS = (none => 0, read => 0x4, write => 0x7ff6);
my $FILE_RIGHTS = 0x4006;

sub fail { print STDERR "The command did not start: Landlock $_[0].\n"; exit 126 }

my (%rights, $ruleset);

sub allow {
  my ($path, $rights) = @_;
  # An entry that has gone, or is closed to the user, needs no rule. A link is judged by where it leads.
  return if !$rights || -l $path || !sysopen(my $file, $path, $O_PATH);
  my $rule = pack 'Ql', (-d $file ? $rights : $rights & $FILE_RIGHTS), fileno $file;
  syscall($ADD_RULE, $ruleset, 1, $rule, 0);
}

sub grant {
  my ($path, $rights) = @_;
  $rights = $rights{$path} // $rights;
  my @below = grep { index($_, "$path/") == 0 } keys %rights;
  my $least = $rights;
  $least &= $rights{$_} for @below;
  allow($path eq '' ? '/' : $path, $least);
  my %names = map { (split '/', substr $_, length "$path/")[0] => 1 } @below;
  if ($least != $rights && opendir my $folder, "$path/") {
    $names{$_} = 1 for grep { $_ ne '.' && $_ ne '..' } readdir $folder;
  }
  grant("$path/$_", $rights) for keys %names;
}

# Returns what follows the paths.
sub enter {
  my ($prctl, $capget, $capset, $capabilities) = map { $_ + 0 } splice @_, 0, 4;
  while ((my $access = shift) ne '--') { $rights{ shift @_ } = $RIGHTS{$access} }

  syscall($CREATE_RULESET, 0, 0, 1) >= 3 or fail('is off, refused, or older than Linux 6.2');
  my $handled = pack 'Q', $RIGHTS{write};
  $ruleset = syscall($CREATE_RULESET, $handled, 8, 0);
  $ruleset >= 0 or fail("made no rule set ($!)");
  grant('', $RIGHTS{write});

  my ($header, $sets) = (pack('Ll', 0x20080522, 0), "\0" x 24);
  syscall($capget, $header, $sets) == 0 or fail("could not read its capabilities ($!)");
  $sets = pack 'L6', (map { $_ & $capabilities } unpack 'L3', $sets), 0, 0, 0;
  syscall($capset, $header, $sets) == 0
    && syscall($prctl, $NO_NEW_PRIVS, 1, 0, 0, 0) == 0
    && syscall($RESTRICT_SELF, $ruleset, 0) == 0
    or fail("could not restrict it ($!)");
  @_;
}

return 1 if caller;
my @command = enter(@ARGV);
exec { $command[0] } @command or fail("could not run $command[0] ($!)");

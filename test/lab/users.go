package lab

import (
	"context"
	"fmt"
	"os"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const usersNamespace = "lab-users"

// KubeconfigForToken writes a kubeconfig that presents token, and returns its path.
func (l *Lab) KubeconfigForToken(token string) (string, error) {
	return l.writeKubeconfig(l.Config.Host, token)
}

// KubeconfigFor writes a kubeconfig for one of the users that a lab starts with, and returns its path.
func (l *Lab) KubeconfigFor(user string) (string, error) {
	token, ok := l.creds.tokens[user]
	if !ok {
		return "", fmt.Errorf("the lab has no user %q; make one with NewUser", user)
	}
	return l.KubeconfigForToken(token)
}

func (l *Lab) writeKubeconfig(server, token string) (string, error) {
	file, err := os.CreateTemp(l.Dir, "kubeconfig-")
	if err != nil {
		return "", err
	}
	file.Close()
	return file.Name(), clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"lab": {Server: server, CertificateAuthorityData: l.creds.cert}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	}, file.Name())
}

// User is an identity with chosen rights.
type User struct {
	// Name is what the API server calls the user, as in Removal.User.
	Name       string
	Token      string
	Kubeconfig string
}

// NewUser makes a user who may do what the rules say, cluster-wide, and returns once they apply.
func (l *Lab) NewUser(ctx context.Context, rules ...rbacv1.PolicyRule) (User, error) {
	if err := l.ensureNamespace(ctx, usersNamespace); err != nil {
		return User{}, err
	}
	accounts := l.Client.CoreV1().ServiceAccounts(usersNamespace)
	account, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{GenerateName: "lab-user-"}}, metav1.CreateOptions{})
	if err != nil {
		return User{}, err
	}
	// A right of the user's own shows when the authorizer has seen the role and its binding.
	marker := rbacv1.PolicyRule{Verbs: []string{"get"}, NonResourceURLs: []string{"/" + account.Name}}
	name := metav1.ObjectMeta{Name: account.Name}
	if err := l.Create(ctx,
		&rbacv1.ClusterRole{ObjectMeta: name, Rules: append([]rbacv1.PolicyRule{marker}, rules...)},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: name,
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: account.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: usersNamespace, Name: account.Name}},
		}); err != nil {
		return User{}, err
	}
	token, err := accounts.CreateToken(ctx, account.Name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return User{}, err
	}
	user := User{Name: "system:serviceaccount:" + usersNamespace + ":" + account.Name, Token: token.Status.Token}
	if err := l.awaitAccess(ctx, user.Name, marker.NonResourceURLs[0]); err != nil {
		return User{}, fmt.Errorf("waiting for the rights of %s: %w", user.Name, err)
	}
	user.Kubeconfig, err = l.KubeconfigForToken(user.Token)
	return user, err
}

func (l *Lab) awaitAccess(ctx context.Context, user, path string) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user, NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: path},
	}}
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		answer, err := l.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && answer.Status.Allowed, err
	})
}
